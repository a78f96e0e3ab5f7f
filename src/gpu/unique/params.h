// The structs that the kernels of lanesort_unique and lanesort_lexsort take. gpu/device/types.h has the
// conventions.
#ifndef LANESORT_GPU_UNIQUE_PARAMS_H
#define LANESORT_GPU_UNIQUE_PARAMS_H

#include "core/unique_job.h"
#include "gpu/device/types.h"

enum {
    STREAMED_PER_THREAD = 8,  // loads in flight in kernels that read an array once
    MARKS_PER_THREAD = 16,
    SHORT_ARRAY_BITS = 10,                       // a block has at most 2^this threads
    MARKED_TILE_OFFSET = 3 * SCAN_STORAGE_SIZE,  // in shared memory, after the exchanges
    ENCODED_COLUMNS = 128,                       // later columns are only compared
    LISTED_PER_LAUNCH = 32,                      // columns, which travel as a kernel's parameters
    LONG_TIES_SHARED_SIZE = 512,                 // bytes
    MAX_ROUNDS = 3,                              // sorts of packed rows
    TIE_ENTRIES = 33 * WARP_THREADS              // the rows of 32 words of marks, and a run beyond them
};

// Blocks take an array in contiguous stretches, each of whole tiles.
typedef struct stretch_cut {
    uint64_t length, stretch_length;
    uint32_t stretches;
} stretch_cut;

// ---- Tables of counts ----

// A key's cell is its rank less `base`. The table is a ring: cell c has entry c & mask. So it can be filled
// before the range is known, and is right if the cells then span no more than its entries.
typedef struct tally_state {
    uint32_t refuted;  // the keys do not fit; the sort's `wanted`
    uint32_t inverted_low, high;
    uint64_t base;
} tally_state;

typedef struct tally_sum {
    uint64_t groups, keys;
} tally_sum;

typedef struct tally_params {
    unique_job job;
    uint32_t entries, mask;
    uint32_t cache_bits, stretches;
    tally_state *state;
    counter64 *counts;           // NULL: numbered keys are only checked
    counter64 *inverted_firsts;  // or NULL. Inverted, so that a table of zeros is empty
    uint32_t *groups;            // each entry's number; NULL for numbered keys, and without an inverse
    tally_sum *sums;             // of each stretch of the cells
} tally_params;

// ---- Few numbered groups ----

typedef struct numbers_params {
    unique_job job;
    stretch_cut cut;
    uint32_t *histograms;  // for each stretch, the count of each group
    column clamped;        // for the sort that orders many groups
} numbers_params;

// ---- Runs of equal neighbours ----

typedef struct mark_sum {
    counter64 count, last;  // the place of the stretch's last mark, or 0
} mark_sum;

// A bit for each place where a run starts, and one at the array's length, where the last run ends.
typedef struct mark_table {
    stretch_cut cut;
    uint32_t *bits;
    mark_sum *sums;
} mark_table;

typedef struct mark_keys_params {
    const uint32_t *wanted;
    mark_table marks;
    key_order order;
    const void *keys;  // NULL: all are equal
    bool nans_apart;
} mark_keys_params;

typedef struct emit_params {
    const uint32_t *wanted;
    mark_table marks;
    column keys;     // in the order of the marks
    column indices;  // none: each element's place is its position, which `out.indices` then receives
    column firsts;   // `out.first_indices`, or the workspace's where only the gather needs them
    group_outputs out;
} emit_params;

// keys[g] = the row at firsts[g], in words of the width of `keys`, as far as the count and the capacity
// allow.
typedef struct gather_rows_params {
    column rows, keys, firsts;
    uint64_t row_words, capacity;
    const uint64_t *count;
    bool padded;
} gather_rows_params;

// A pair is a position and its group, in 32 bits each. Those of `source` are ordered by position >>
// source_shift, and those of `target` by position >> bin_shift.
typedef struct inverse_params {
    const uint32_t *wanted;
    mark_table marks;
    column indices, inverse;
    const void *source;
    void *target;
    uint32_t *filled;  // for each bin of the target
    uint32_t source_shift, bin_shift;
} inverse_params;

// ---- Rows ----

typedef struct list_columns_params {
    key_column *target;
    uint32_t count;
    key_column columns[LISTED_PER_LAUNCH];
} list_columns_params;

typedef struct column_range {
    counter64 inverted_low, high, differing;  // of the ranks; the last from row 0's
} column_range;

// A column that varies gives (rank - low) >> shift to bits [start, end) of a string that orders as the rows
// do. Bit 0 is the most significant.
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
    uint32_t wanted;      // round 0 always sorts: there, whether its ties may hide differences
    uint32_t sorted_bits;
} tie_round;

typedef struct rows_state {
    column_range ranges[ENCODED_COLUMNS];
    uint32_t surveyed_blocks;
    uint32_t fields, columns;  // those columns that the fields stand for, constant ones included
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
    column words;
    bool long_rows;  // of a matrix: a thread takes one at a time, so that L1 holds the lines of all it is
                     // reading
} encode_params;

typedef struct ties_params {
    key_rows rows;
    rows_state *state;  // NULL: the rows lie in their input order, and only the ends are marked
    uint32_t round;
    uint64_t round_rows;  // this many in long runs call for the next round; 0: there is none
    mark_table marks;     // of the words
    uint64_t *words;
    column indices, spare;
    span *spans;
    uint32_t tile_length;  // of the spans
    uint32_t warp_words;   // of marks, that a warp searches for short runs at once
    bool nans_apart;
} ties_params;

#endif
