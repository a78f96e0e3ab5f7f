// What kernels find in global memory: the arrays being sorted, and the tables that earlier kernels of the
// same sort left in the workspace. Host and device code both include this file.
#ifndef LANESORT_GPU_TABLES_H
#define LANESORT_GPU_TABLES_H

#include "gpu/device/types.h"

enum {
    MAX_DIGITS = 256,
    SPLITTER_ENTRIES = 2 * MAX_DIGITS,
    MAX_LEVELS = 3,             // of partitioning
    KEYS_ONLY_PER_THREAD = 32,  // in passes over keys of up to 32 bits that carry no value
    TAGGED_PER_THREAD = 8,      // in merges that carry values
    BINS_PER_THREAD = 8,        // in the counting step of an on-chip sort
    SLOTS_PER_PIVOT = 32,       // at least, in such a bin that is searched for a repeated key
    CELLS_PER_DIGIT = 16,       // in a classifier's look-up table
    KEY_RING = 256,             // sorted tiles whose keys span no more ranks are joined by their counts
    MIN_DIGITS = 4,             // enough to set a repeated key apart from the keys below and above it
    WARPS_AT_ONCE = 4,          // whose digit counters a thread sums in one go
    SORT_NOTES_SIZE = 64,       // bytes of shared memory for what an on-chip sort knows of its keys
    SLICE_WINDOW_SIZE = 32,     // bytes of shared memory for where the search for a cut stands
    STATE_SIZE = 512,           // bytes of shared memory for where a block of the radix sort stands
    BUNDLE_SHARED_SIZE = 4096,  // bytes
};

// ---- The survey ----

// Each flag refutes a shortcut.
enum { SURVEY_UNSORTED = 1, SURVEY_WIDE_RANGE = 2, SURVEY_LOW_BITS = 4, SURVEY_NO_SHORTCUT = 7 };

typedef struct survey_result {
    uint32_t flags;
    uint64_t first_key;
} survey_result;

// ---- Partition levels ----

// A pass orders each tile by digit and leaves it where it was. The items of one digit in one tile are a
// run, and a bucket is its digit's runs in tile order. For a segment of T tiles, entry d * T + t of the run
// table is where digit d starts within tile t; one more row holds the tiles' lengths.
typedef struct run_source {
    uint64_t start;        // the position of the first tile to look at
    uint64_t first_entry;  // of that tile and the bucket's first digit
    uint32_t end_offset;   // from an entry to the one that ends its run
    uint32_t tiles;        // from that tile to the segment's end; 0: the items lie in the input, in one piece
    uint32_t tile_length;
    uint32_t skip;  // items of these runs that belong to earlier tiles
} run_source;

typedef enum tile_kind {
    TILE_SORT,
    // In a pass: its atomics may have run out of order, so it is ranked again by ballots. In the finish of
    // lone keys: it may hold zeros or NaNs.
    TILE_DOUBTED,
    TILE_COPY,      // its keys all tie
    TILE_OVERSIZED  // part of a bucket too large for a block, which radix passes will sort
} tile_kind;

// One block's share of a bucket.
typedef struct bucket_tile {
    run_source runs;
    uint64_t row, bucket_start;
    uint32_t offset, length;  // within the bucket
    union {
        uint32_t segment;        // in a pass
        uint32_t bucket_length;  // in the finish
        uint32_t flip;           // in the finish of lone keys: XORed into them, it gives words that ascend
    };
    uint32_t kind;  // a tile_kind
} bucket_tile;

// Where a block stands in a list of tiles. It lies in shared memory, to leave the registers to the items.
typedef struct tile_cursor {
    bucket_tile tile, upcoming;
    survey_result survey;
    uint32_t next, stride, count;
} tile_cursor;

typedef struct segment_cut {
    uint32_t length, tiles, tile_length;
} segment_cut;

// Into tiles of equal length, in whole stripes.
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
    uint64_t low, high;  // the ranks that the cells span
    uint32_t length, tiles, tile_length;
    uint32_t first_slot, digits;  // it owns digits + 1 slots
    uint32_t cells;
    uint32_t map, scale, up;  // a cell_map, and the constants of its spread
    uint32_t depth;           // steps of binary search after the look-up; 0: a cell decides the digit
    uint32_t zero_digit, nan_digit;
    // At depth 0, some splitter is not finite. NaNs then take nan_digit, whatever their cell says, and so do
    // +inf and -inf with theirs, unless that is NO_DIGIT.
    uint32_t ends_apart;
    uint16_t infinity_digits[2];
} level_segment;

// A segment's places in its level's tables. It lies in shared memory while the sample is sorted.
typedef struct split_claim {
    uint32_t segment, first_slot, length;
} split_claim;

typedef struct level_counts {
    uint32_t segments, tiles, slots;
    counter64 entries;
} level_counts;

typedef struct level_tables {
    level_counts *counts;
    level_segment *segments;
    bucket_tile *tiles;
    uint16_t *runs;
    // One slot a digit:
    uint32_t *owners;  // its segment; NO_OWNER where no bucket starts
    uint32_t *starts;  // where its bucket starts within the segment; the pass sums these
    uint32_t
        *bands;  // where the next level lists the tiles of the band that starts here, once it has decided
    uint64_t *splitters;  // its lowest rank
    uint8_t *cells;       // CELLS_PER_DIGIT cells, each holding the first digit it can have
} level_tables;

#define NO_OWNER UINT32_MAX

// The tiles of the last level's buckets. Those that need only their keys sorted fill the array from the back,
// and are listed again at the front if their ties turn out to show.
typedef struct finish_list {
    bucket_tile *tiles;
    uint32_t *counts;  // from the front, from the back
    uint32_t capacity;
} finish_list;

// ---- Ragged segments ----

// Class c holds the segments that networks of 2^c slots sort, up to a limit. MEDIUM_CLASS holds the others
// that fit a block.
enum { MEDIUM_CLASS = 15, SEGMENT_CLASSES = 16, SEGMENT_LENGTH_BITS = 16 };

typedef struct segment_classes {
    counter64 sizes[SEGMENT_CLASSES];
    counter64 filled[SEGMENT_CLASSES];
    uint32_t bad_offsets;
} segment_classes;

// ---- Radix passes ----

#endif
