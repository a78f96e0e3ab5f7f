// The parameters of take.cu.
#ifndef LANESORT_GPU_TOP_K_TAKE_PARAMS_H
#define LANESORT_GPU_TOP_K_TAKE_PARAMS_H

#include "gpu/top_k/rows/params.h"

enum { TOP_K_TAKEN_PER_THREAD = 4 };  // loads in flight

// A row's first k are cut into `row_tiles` tiles, and 2^tile_thread_bits threads copy each tile.
typedef struct top_k_take_params {
    top_k_arrays arrays;
    column keys, indices;
    uint64_t row_tiles;
    uint32_t tile_thread_bits;
} top_k_take_params;

typedef struct top_k_check_params {
    top_k_arrays arrays;
    uint32_t *status_out;  // zeroed beforehand
} top_k_check_params;

#endif
