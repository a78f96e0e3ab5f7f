// The parameters of sorted.cu.
#pragma once

#include "gpu/kth/rows/params.h"

typedef struct kth_sorted_params {
    kth_rows rows;
    const void *keys, *indices;  // the sorted rows, dense; `indices` may be NULL
    uint32_t index_width;
    // For the commonest key, zeroed beforehand: each row's longest run, as (length - 1) << 32 | ~start.
    counter64 *longest_runs;
} kth_sorted_params;
