// What the plans know of tile.cuh.
#ifndef LANESORT_GPU_TOP_K_TILES_PARAMS_H
#define LANESORT_GPU_TOP_K_TILES_PARAMS_H

#include "gpu/top_k/rows/params.h"

// The neighbouring keys that a thread holds.
SHARED_FUNCTION uint32_t top_k_thread_keys(uint32_t width) {
    return width == 8 ? ITEMS_PER_THREAD / 2 : ITEMS_PER_THREAD;
}

// The start of the shared memory of every kernel that uses tiles.
typedef struct top_k_tile_shared {
    uint32_t keys;   // a tile of them
    uint32_t slots;  // 16 bits for each key of a tile
    uint32_t scan_storage;
} top_k_tile_shared;

#endif
