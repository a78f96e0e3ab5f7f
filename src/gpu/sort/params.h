// The structs that the sort's kernels take. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_PARAMS_H
#define LANESORT_GPU_SORT_PARAMS_H

#include <stdbool.h>

#include "core/key_order.h"
#include "gpu/tables.h"

// The rank of every stride-th key of each sorted tile, row after row.
typedef struct tile_samples {
    void *ordered_keys;  // in words as wide as a key in registers; NULL: none are taken
    uint32_t stride, per_tile, per_row;
    uint32_t row_stride;  // per_row, in whole 16-byte vectors
    uint16_t *counts;     // KEY_RING for each tile
} tile_samples;

// Sorts on chip. Which of the last three parts applies depends on the kernel.
typedef struct finish_params {
    key_order order;
    item_columns source, target;
    column indices;  // receives each item's position in its source
    bool networks_only;
    bool integers_only;  // of 32 bits, in rows or slices
    struct {
        uint32_t packed, keys, values, bins, heads, cursor, notes, scan_storage;
    } shared;

    // Rows, each cut into `row_tiles` segments of at most `segment_length`.
    uint64_t rows, length, row_tiles;
    uint32_t segment_length;
    tile_samples samples;
    const uint32_t *wanted;

    // Ragged segments, by class: start << SEGMENT_LENGTH_BITS | length.
    const segment_classes *classes;
    const uint64_t *segments;

    // Buckets.
    finish_list list;
    uint32_t tail_blocks;
    bool prefetches;
    const uint16_t *runs;
    const survey_result *survey;  // NULL unless the source's keys may be packed
    item_columns oversized;
} finish_params;

// Cuts each row of sorted tiles into `slices`, about `step` samples apart. A cut may lie `tolerance` samples
// early.
typedef struct slice_params {
    finish_params finish;
    uint32_t slices, step, tolerance;
    struct {
        uint32_t samples, bins, windows, ring, scan_storage, cuts;
    } shared;
} slice_params;

// A block finds the places of a warp's width of keys of one row, by comparing them with all of the row's.
typedef struct compare_params {
    key_order order;
    item_columns source, target;
    column indices;
    uint32_t length, row_blocks;
    uint32_t kept;  // only so many places of each row are written
    const uint32_t *wanted;
    struct {
        uint32_t ordered_keys, places;
    } shared;
} compare_params;

// Steps of one bitonic merge stage, in place. They compare positions that differ in bit shift + steps - 1,
// then in each lower bit down to `shift`.
typedef struct merge_params {
    key_order order;
    column keys, indices, payload;
    column source;  // of the keys, for the launch that sorts the tiles
    uint64_t rows, length;
    uint32_t row_tiles, shift, steps;
    uint64_t stripe_offsets[ITEMS_PER_THREAD];  // from a thread's first striped item to each
    bool mirrored;                              // the first step opens its stage
} merge_params;

typedef struct radix_params {
    key_order order;
    uint32_t value_width;
    // The last move writes `target`. Those before it write `scratch` and `spare` by turns.
    item_columns source, target, scratch, spare;
    bool in_place;      // the first move must write `scratch`
    bool source_final;  // if no digit varies, the source is the answer already

    span_list list;  // without spans: `rows` rows of `length`
    uint64_t rows, length, row_tiles;
    const survey_result *survey;

    uint32_t batch_spans, portion_tiles;
    uint32_t look_ahead;  // a block prefetches the tile this far beyond its own; 0: none
    phase_progress *progress;
    uint32_t *varying;      // for each batch, a bit for each digit place
    counter64 *histograms;  // for each span of a batch and each digit place, MAX_DIGITS counts
    counter64 *bases;       // for each portion of a batch, MAX_DIGITS positions
    uint32_t *look_back;    // for each tile of a batch, MAX_DIGITS counts
    struct {
        uint32_t keys, values, counters, shifts, state, scan_storage;
    } shared;
} radix_params;

// Arrays and rows that are copied as they stand.
typedef struct copy_columns {
    item_columns source, target;
    column indices;
} copy_columns;

typedef struct survey_params {
    key_order order;
    copy_columns copy;
    uint64_t rows, length;
    uint32_t refuted;  // flags that need no search
    const uint32_t *wanted;
    survey_result *result;
} survey_params;

typedef struct split_params {
    key_order order;
    column input, parent_keys;
    const survey_result *survey;
    bool parent_may_halve;

    level_tables parent, level;  // the first level's parent is all NULL
    // Segments that enter at this level: `rows` rows of `length`, or those of `roots` whose lengths lie in
    // (min_length, max_length].
    uint64_t rows, length;
    span_list roots;
    uint64_t min_length, max_length;

    uint32_t bucket_length, max_digits, samples_per_digit, clump_bits, max_tile_length;
    uint32_t band_slots;  // a power of two, at most a warp
    struct {
        uint32_t samples, packed, notes, claim, cells, band, scan_storage;
    } shared;
} split_params;

typedef struct partition_params {
    key_order order;
    uint32_t value_width;
    item_columns input, source, target;
    const survey_result *survey;
    bool source_may_halve, target_may_halve;

    bool prefetches;  // the keys of tiles that lie in one piece
    uint32_t replica_bits, tail_blocks;
    segment_cut rows;  // at the first level of rows; else all 0
    const uint16_t *parent_runs;
    level_tables level;
    struct {
        uint32_t keys, values, counters, cells, splitters, heads, cursor, segment, scan_storage;
    } shared;
} partition_params;

typedef struct bundle_params {
    key_order order;
    level_tables level;
    uint32_t capacity;       // of a block of the finish
    uint32_t bundle_length;  // neighbouring buckets are joined up to this
    bool keys_only;          // bundles that fit a block go to the back of the list
    finish_list list;
    span_list oversized;
} bundle_params;

typedef struct segments_params {
    const void *offsets;
    uint32_t offset_width;
    uint64_t segments, length;
    uint32_t network_limit, capacity;
    segment_classes *classes;
    uint64_t *listed;
    span_list long_segments;
    uint32_t *status_out;
    copy_columns copy;
    bool asserts;
} segments_params;

// target[r, i, j] = source[r, indices[r, i, j], j], where an element is `words` words of the columns' width.
// Without indices it is a copy.
typedef struct permute_params {
    column source, target, indices;
    uint64_t rows, length, inner, words;
} permute_params;

#endif
