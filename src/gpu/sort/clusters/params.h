// The parameters of the sort of rows on clusters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_CLUSTERS_PARAMS_H
#define LANESORT_GPU_SORT_CLUSTERS_PARAMS_H

#include "gpu/device/types.h"

enum {
    CLUSTER_ITEMS = 19,  // of a thread; each takes two of its 64 registers
    MOST_ROW_BLOCKS = 16,
};

typedef struct cluster_storage {
    // For each pass and digit: where its run starts in this block, and in the upper half its length.
    uint32_t runs[2][MAX_DIGITS];
    uint32_t shifts[MAX_DIGITS];  // from the slots of a run of the second pass to its places in the row
    uint32_t warp_sums[WARP_THREADS];
    uint32_t heads[CLUSTER_ITEMS * WARP_THREADS];  // a bit a slot
} cluster_storage;

typedef struct cluster_rows_params {
    key_order order;  // of the keys when they lie in the upper bits of 32
    column source, target, indices;
    uint32_t rows, length;
    uint32_t *declined;  // for 32-bit keys; set if one has bits in its lower half
    const uint32_t *wanted;
    struct {
        uint32_t words, origins, counters, storage;
    } shared;
} cluster_rows_params;

#endif
