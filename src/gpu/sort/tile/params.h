// The parameters of sorts on chip. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_TILE_PARAMS_H
#define LANESORT_GPU_SORT_TILE_PARAMS_H

#include "gpu/device/types.h"

enum {
    BINS_PER_THREAD = 8,   // of a counting step, so that a bin holds two items on average
    SORT_NOTES_SIZE = 64,  // bytes of shared memory for a SortNotes
    CURSOR_SIZE = 160,     // bytes of shared memory in which a kernel keeps its place among the tiles
};

// What every sort on chip needs.
typedef struct tile_params {
    key_order order;
    item_columns source, target;
    column indices;      // receives each item's position in its source
    bool networks_only;  // the caller asked for the bitonic algorithm
    bool integers_only;  // the keys are 32-bit integers that carry nothing; see sort_segment()
    bool prefetches;     // a tile that is gathered first asks its items into L2
    struct {
        uint32_t packed, keys, values, notes, scan_storage;
        uint32_t heads, cursor;  // for kernels that gather: a bit a slot, and CURSOR_SIZE bytes
        uint32_t bins;           // for kernels that only call sort_words(), in place of `keys`
    } shared;
} tile_params;

// Each row is cut into `row_tiles` segments of at most `segment_length` items, which are sorted apart.
typedef struct rows_params {
    tile_params tile;
    uint64_t rows, length, row_tiles;
    uint32_t segment_length;
    const uint32_t *wanted;
} rows_params;

#endif
