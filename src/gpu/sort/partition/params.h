// The partition's parameters and tables. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_PARTITION_PARAMS_H
#define LANESORT_GPU_SORT_PARTITION_PARAMS_H

#include "gpu/sort/finish/params.h"
#include "gpu/sort/passes/params.h"

enum {
    MIN_DIGITS = 4,                     // enough to set a repeated key apart from the keys below and above it
    CELLS_PER_DIGIT = 16,               // in a classifier's look-up table
    SPLITTER_ENTRIES = 2 * MAX_DIGITS,  // a search may overshoot the last digit by as many again
};

typedef struct segment_cut {
    uint32_t length, tiles, tile_length;
} segment_cut;

// Cuts a segment into tiles of about equal length, which is a multiple of 32.
SHARED_FUNCTION segment_cut cut_segment(uint32_t length, uint32_t max_tile_length) {
    const uint32_t tile_length =
        ((length - 1) / ((length - 1) / max_tile_length + 1) | (WARP_THREADS - 1)) + 1;
    const segment_cut cut = {length, (length - 1) / tile_length + 1, tile_length};
    return cut;
}

// Cells are even in the keys' bits, in the values of floats, or in the logarithm of the distance from the
// lowest key, which suits skewed ids and counts.
typedef enum cell_map { CELLS_BY_BITS, CELLS_BY_VALUE, CELLS_BY_LOGARITHM } cell_map;

enum { NO_DIGIT = MAX_DIGITS };

// A segment that a level partitions, and how its keys become digits.
typedef struct level_segment {
    uint64_t row, start, first_entry;
    uint64_t low, high;  // the ordered bits that the cells span
    uint32_t length, tiles, tile_length;
    uint32_t first_bucket, digits;  // it owns digits + 1 entries of the level's bucket arrays
    uint32_t cells;
    uint32_t map, scale, up;  // a cell_map, and the constants of its spread
    uint32_t depth;           // steps of binary search after the look-up; 0: a cell decides the digit
    uint32_t zero_digit, nan_digit;
    // Set if the depth is 0 and some splitter is not finite. NaNs then take nan_digit whatever their cell
    // says, and +inf and -inf take their infinity_digits, unless those are NO_DIGIT.
    uint32_t ends_apart;
    uint16_t infinity_digits[2];
} level_segment;

// A segment's places in its level's tables. It lies in shared memory while the sample is sorted.
typedef struct split_claim {
    uint32_t segment, first_bucket, length;
} split_claim;

typedef struct level_counts {
    uint32_t segments, tiles, buckets;
    counter64 entries;
} level_counts;

typedef struct level_tables {
    level_counts *counts;
    level_segment *segments;
    bucket_tile *tiles;
    uint16_t *runs;
    // An entry for each bucket, and one more that ends each segment:
    uint32_t *owners;     // its segment; NO_OWNER where no bucket starts
    uint32_t *starts;     // where its bucket starts within the segment; the pass sums these
    uint32_t *bands;      // where the next level lists the tiles of the band that starts here; see band.cuh
    uint64_t *splitters;  // the least ordered bits that it takes
    uint8_t *cells;       // CELLS_PER_DIGIT cells, each holding the first digit it can have
} level_tables;

#define NO_OWNER UINT32_MAX

// The shared memory of a Band.
typedef struct band_storage {
    uint32_t tiles[WARP_THREADS];  // how many each of the band's buckets has
    uint32_t first_tile;           // where the band begins in the level's list
} band_storage;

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
    listed_lengths wide_roots;  // left to the wide level, unless it has set `roots_declined`
    const uint32_t *roots_declined;
    const uint32_t *standby;  // see stands_by()

    uint32_t bucket_length, max_digits, samples_per_digit, clump_bits, max_tile_length;
    uint32_t band_buckets;  // a power of two, at most 32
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
    const uint32_t *standby;
    const uint16_t *parent_runs;
    level_tables level;
    struct {
        uint32_t keys, values, counters, cells, splitters, heads, cursor, segment, scan_storage;
    } shared;
} partition_params;

typedef struct level_bundle_params {
    const uint32_t *standby;
    bundle_params bundle;
    level_tables level;
} level_bundle_params;

#endif
