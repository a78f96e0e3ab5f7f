// The parameters of the kernels that order rows, and their state in the workspace.
//
// The varying bits of a row's columns, laid end to end, form a bit string that orders as the rows do. A code
// is up to 64 bits of that string, as a key to sort by. A run is a sequence of sorted rows whose codes tie:
// short if it fits a warp, and otherwise long.
#ifndef LANESORT_GPU_LEXSORT_PARAMS_H
#define LANESORT_GPU_LEXSORT_PARAMS_H

#include "core/key_rows.h"
#include "gpu/marks/params.h"
#include "gpu/sort/radix/params.h"

enum {
    ENCODED_COLUMNS = 128,   // later columns are only compared; this bounds the survey's shared memory
    LISTED_PER_LAUNCH = 32,  // descriptions of columns that fit a kernel's parameters
    MAX_ROUNDS = 3,          // sorts by the string; each is enqueued whether or not the data needs it
    RANKED_COLUMNS = 16,     // leading columns whose keys may be replaced by their ranks
    SET_VALUES = 255,        // the most distinct keys of such a column, beside 0
    SET_SLOTS = 512,
    TIE_ENTRIES = 33 * WARP_THREADS,  // a warp lists the rows of 32 words of marks, and one run beyond them
    LONG_TIES_THREADS = MAX_DIGITS,  // the fewest that radix passes allow, so that several blocks run at once
    LONG_TIES_STATE_SIZE = 48,       // bytes of shared memory for a LongTies::State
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
// ties, and as many more bits as fit.
typedef struct tie_round {
    counter64 long_runs;  // the size of their list
    counter64 long_rows;  // the rows of those long runs that another round would part
    // Whether the round runs. Round 0 always does, and there this says whether tied rows may differ.
    uint32_t wanted;
    uint32_t sorted_bits;  // of the string, once this round has run
} tie_round;

typedef struct rows_state {
    column_range ranges[ENCODED_COLUMNS];
    uint32_t surveyed_blocks, ranked_blocks;
    uint32_t fields, columns;  // `columns` counts those that the fields cover, constant ones included
    tie_round rounds[MAX_ROUNDS];
    phase_progress progress;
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
    bool has_wide_rows;
} encode_params;

typedef struct long_run {
    uint64_t start, length;  // among the sorted rows
    uint64_t first_column;   // in which its rows can differ
    uint64_t first_slot;     // the rows of all earlier runs of the list
} long_run;

// A matrix's rows are compared in words, which may hold several keys.
typedef struct row_words {
    uint32_t width;     // in bytes
    uint32_t key_bits;  // a word has 2^this keys
    // For the floats in 64 bits: the bits of their magnitudes, and what carries out of those only for a NaN.
    // Both are 0 unless NaNs differ.
    uint64_t magnitudes, nan_carry;
} row_words;

typedef struct ties_params {
    key_rows rows;
    row_words words;
    rows_state *state;  // NULL: the rows lie in their input order, and only the ends are marked
    uint32_t round;
    uint64_t round_rows;  // so many rows in long runs start the next round; 0: there is none
    mark_table marks;     // of the codes
    uint64_t *codes;
    column indices;
    long_run *long_runs;
    uint32_t warp_words;  // 32-bit words of marks that a warp searches for short runs at once
    bool nans_apart;
} ties_params;

// A block may come late to a step, so each has its own record. All start as zero.
typedef struct tie_step {
    counter64 long_runs;  // the size of the list that it leaves
    uint32_t deviates;    // some row did, so the runs were not just copies
    uint32_t varying;     // for the radix sort
} tie_step;

typedef struct long_ties_params {
    ties_params ties;
    long_run *other_runs;  // odd steps read this list, and even ones `ties.long_runs`
    tie_step *steps;
    radix_params radix;  // its items are the codes and the rows
    struct {
        uint32_t state;
    } shared;
} long_ties_params;

#endif
