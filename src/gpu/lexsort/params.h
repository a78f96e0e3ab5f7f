// The parameters of the kernels that order rows, and their state in the workspace.
//
// The varying bits of a row's columns, laid end to end, form a bit string that orders as the rows do. A code
// is up to 64 bits of that string, as a key to sort by. A run is a sequence of sorted rows whose codes tie:
// short if it fits a warp, and otherwise long.
#ifndef LANESORT_GPU_LEXSORT_PARAMS_H
#define LANESORT_GPU_LEXSORT_PARAMS_H

#include "core/key_rows.h"
#include "gpu/marks/params.h"

enum {
    ENCODED_COLUMNS = 128,   // later columns are only compared; this bounds the survey's shared memory
    LISTED_PER_LAUNCH = 32,  // descriptions of columns that fit a kernel's parameters
    MAX_ROUNDS = 8,          // sorts of codes; each is enqueued whether or not the data needs it
    STRING_ROUNDS = 3,       // of those, the most that sort by bits of the string
    RANKED_COLUMNS = 16,     // leading columns whose keys may be replaced by their ranks
    SET_VALUES = 255,        // the most distinct keys of such a column, beside 0
    SET_SLOTS = 512,
    TIE_ENTRIES = 33 * WARP_THREADS,  // a warp lists the rows of 32 words of marks, and one run beyond them
    LONG_TIES_SHARED_SIZE = 512,      // bytes, for LongTies::State
};

typedef struct list_columns_params {
    key_column *target;
    uint32_t count;
    key_column columns[LISTED_PER_LAUNCH];
} list_columns_params;

typedef struct column_range {
    counter64 inverted_low, high, differing;  // of the ordered bits; `differing` has those unlike row 0's
} column_range;

// The distinct ordered bits of a column. 0 marks an empty slot, and counts as a member of rank 0.
typedef struct value_set {
    counter64 values[SET_SLOTS];
    uint8_t ranks[SET_SLOTS];
    uint32_t count;
} value_set;

// A column that varies supplies bits [start, end) of the string: its key's rank in `set`, or without a set
// (its ordered bits - low) >> shift. Bit 0 is the most significant.
typedef struct code_field {
    key_column source;
    const value_set *set;
    uint64_t low;
    uint32_t shift, start, end;
    uint32_t index;  // of the column
} code_field;

// Round 0 sorts by the first 64 bits of the string. Each later one sorts by the number of a row's run of
// ties, and as many more bits as fit: those of the string, or else the row's deviations from others of its
// run.
typedef struct tie_round {
    counter64 long_runs;  // the size of their span_list
    counter64 long_rows;  // in them
    uint32_t wanted;  // whether the round runs; for round 0, which always does, whether tied rows may differ
    uint32_t sorted_bits;     // of the string, once this round has run
    uint32_t deviation_bits;  // of the code; 0 if the round sorts by the string
    uint32_t deviates;        // some row did, so the long runs were not just copies
} tie_round;

typedef struct rows_state {
    column_range ranges[ENCODED_COLUMNS];
    uint32_t surveyed_blocks, ranked_blocks;
    uint32_t fields, columns;  // `columns` counts those that the fields cover, constant ones included
    tie_round rounds[MAX_ROUNDS];
    phase_progress progress;
    counter64 longest_unordered;
    code_field field[ENCODED_COLUMNS];
} rows_state;

typedef struct encode_params {
    key_rows rows;
    rows_state *state;
    value_set *sets;  // one for each ranked column
    uint32_t surveyed_columns, ranked_columns;
    uint32_t useful_bits;  // columns that start beyond these are left out
    column codes;
    // A wide matrix: a thread takes one row at a time, so that the lines it is reading stay in L1.
    bool long_rows;
} encode_params;

typedef struct ties_params {
    key_rows rows;
    rows_state *state;  // NULL: the rows lie in their input order, and only the ends are marked
    uint32_t round;
    uint32_t string_rounds;  // the rounds that may sort by the string
    uint64_t round_rows;     // so many rows in long runs start the next round; 0: there is none
    mark_table marks;        // of the codes
    uint64_t *codes;
    column indices, spare;
    span *spans;
    uint32_t tile_length;  // of the spans
    uint32_t warp_words;   // 32-bit words of marks that a warp searches for short runs at once
    bool nans_apart;
} ties_params;

#endif
