// Lays out and launches the blocks that read tiles of entries.
#pragma once

#include "gpu/kth/entries/params.h"
#include "gpu/runtime/plan.h"

// One cluster for each search. Each of its blocks takes a share of the source.
typedef struct narrow_grid {
    uint64_t searches, size, threads;
    uint64_t stashed;  // the first keys of a row's share, which stay in shared memory
} narrow_grid;

// For sources of `length` items, which take `width` bytes each in memory.
narrow_grid narrow_grid_for(gpu_plan *plan, kernel_id kernel, uint64_t searches, uint64_t length,
                            uint64_t width);

// For blocks that only scan, and keep notes.
block_shape scanning_shape(narrow_shared *shared, uint64_t threads);

// `shared` lies within `params`, and is laid out here.
void launch_narrowing(gpu_plan *plan, kernel_id kernel, narrow_grid grid, uint64_t entry_size,
                      narrow_shared *shared, const void *params);
