// The parameters of the sort of a row as one large tile. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_LARGE_TILE_PARAMS_H
#define LANESORT_GPU_SORT_LARGE_TILE_PARAMS_H

#include "gpu/device/types.h"

enum {
    LARGE_TILE_ITEMS = 32,  // of a thread
    // Bytes in which the warps combine their results: a summary and a sum each, and a spare word a lane.
    LARGE_TILE_SCRATCH = (4 + 1 + 1) * WARP_THREADS * sizeof(uint32_t),
};

typedef struct large_tile_params {
    key_order order;
    item_columns source, target;
    column indices;
    uint64_t rows;
    uint32_t length;
    const uint32_t *wanted;
    struct {
        uint32_t keys, positions, counters, scratch;
    } shared;
} large_tile_params;

#endif
