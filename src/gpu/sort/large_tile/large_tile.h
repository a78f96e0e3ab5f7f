// Sorts rows of up to 32,768 keys of up to 32 bits, a block each. That is twice what the finish holds. It
// takes no workspace.
#ifndef LANESORT_GPU_SORT_LARGE_TILE_LARGE_TILE_H
#define LANESORT_GPU_SORT_LARGE_TILE_LARGE_TILE_H

#include "gpu/sort/task.h"

bool large_tiles_suit(const gpu_plan *plan, const sort_task *task);

void sort_large_tiles(gpu_plan *plan, const sort_task *task);

#endif
