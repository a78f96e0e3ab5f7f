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
    MAX_ROUNDS = 3,          // sorts of codes; each is enqueued whether or not the data needs it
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

// A column that varies supplies bits [start, end) of the string: (its ordered bits - low) >> shift. Bit 0 is
// the most significant.
typedef struct code_field {
    key_column source;
    uint64_t low;
    uint32_t shift, start, end;
    uint32_t index;  // of the column
} code_field;

// Round 0 sorts by the first 64 bits of the string. Each later one sorts by the number of a row's run of
// ties, and as many more bits as fit.
typedef struct tie_round {
    counter64 long_runs;  // the size of their span_list
    counter64 long_rows;  // in them
    uint32_t wanted;  // whether the round runs; for round 0, which always does, whether tied rows may differ
    uint32_t sorted_bits;  // of the string, once this round has run
} tie_round;

typedef struct rows_state {
    column_range ranges[ENCODED_COLUMNS];
    uint32_t surveyed_blocks;
    uint32_t fields, columns;  // `columns` counts those that the fields cover, constant ones included
    tie_round rounds[MAX_ROUNDS];
    phase_progress progress;
    counter64 longest_unordered;
    code_field field[ENCODED_COLUMNS];
} rows_state;

typedef struct encode_params {
    key_rows rows;
    rows_state *state;
    uint32_t surveyed_columns;
    uint32_t useful_bits;  // columns that start beyond these are left out
    column codes;
    // A wide matrix: a thread takes one row at a time, so that the lines it is reading stay in L1.
    bool long_rows;
} encode_params;

typedef struct ties_params {
    key_rows rows;
    rows_state *state;  // NULL: the rows lie in their input order, and only the ends are marked
    uint32_t round;
    uint64_t round_rows;  // so many rows in long runs start the next round; 0: there is none
    mark_table marks;     // of the codes
    uint64_t *codes;
    column indices, spare;
    span *spans;
    uint32_t tile_length;  // of the spans
    uint32_t warp_words;   // 32-bit words of marks that a warp searches for short runs at once
    bool nans_apart;
} ties_params;

#endif
