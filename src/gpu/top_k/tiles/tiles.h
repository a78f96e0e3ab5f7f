// The shared memory of tile.cuh.
#ifndef LANESORT_GPU_TOP_K_TILES_TILES_H
#define LANESORT_GPU_TOP_K_TILES_TILES_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/tiles/params.h"

// The keys get at least `least_size` bytes, for a kernel that reuses them.
static inline block_shape lay_out_top_k_tile(top_k_tile_shared *shared, uint32_t width, uint64_t threads,
                                             uint64_t least_size) {
    block_shape shape = {(uint32_t)threads, 0};
    shared->keys = shared_take(&shape, max_of(threads * top_k_thread_keys(width) * width, least_size));
    shared->slots = shared_take(&shape, threads * top_k_thread_keys(width) * sizeof(uint16_t));
    shared->scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

// For segments, the mean.
static inline uint64_t top_k_usual_length(const top_k_arrays *arrays) {
    return max_of(arrays->offsets ? arrays->length / arrays->rows : arrays->length, 1);
}

static inline kernel_id by_key_width(const top_k_arrays *arrays, kernel_id for_8_bits) {
    return (kernel_id)(for_8_bits + bit_length(arrays->order.width) - 1);
}

#endif
