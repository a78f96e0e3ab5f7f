// The parameters and the shared memory of compact.cu.
#ifndef LANESORT_GPU_UNIQUE_COMPACT_PARAMS_H
#define LANESORT_GPU_UNIQUE_COMPACT_PARAMS_H

#include "gpu/marks/params.h"

enum {
    COMPACT_STEPS = 2,    // of OWN_KEYS_SIZE bytes a thread, in a tile
    COMPACT_BUFFERS = 2,  // tiles whose keys wait in shared memory
    COMPACT_GAP = 16,     // a buffer skips a slot after so many, which spreads the lanes over the banks
};

// Each has a sector of its own. Hundreds of blocks poll these, and would otherwise queue at a few lines.
typedef struct tile_sum {
    // First 0. Then 2 * g + 1, for the tile's own g groups. Last 2 * (t + 1), for t groups up to its end.
    uint32_t word;
    uint32_t padding[7];
} tile_sum;

typedef struct compact_state {
    uint32_t tickets;
    uint32_t compacts, marks;  // `wanted` words, of which at most one is set
} compact_state;

typedef struct compact_params {
    mark_keys_params source;  // its marks have only a length
    void *target;
    uint64_t capacity, *count;
    compact_state *state;
    tile_sum *sums;
    uint32_t tiles, buffer_size;
} compact_params;

typedef struct kept_tile {
    uint32_t number, groups;
} kept_tile;

// The shared memory starts with this. The buffers follow.
typedef struct compact_shared {
    scan_array tile_scan, nearest_scan, earlier_scan;
    kept_tile kept[COMPACT_BUFFERS];
    uint32_t ticket, padding;
} compact_shared;

#endif
