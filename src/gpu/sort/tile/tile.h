// Sorts in which a block holds a whole segment. They take no workspace.
#ifndef LANESORT_GPU_SORT_TILE_TILE_H
#define LANESORT_GPU_SORT_TILE_TILE_H

#include "gpu/sort/task.h"
#include "gpu/sort/tile/params.h"

// The most threads, up to `limit`, whose items fit `shared_size` when each carries `value_width` bytes.
uint32_t tile_threads(const sort_task *task, uint32_t value_width, uint64_t limit, uint64_t shared_size);

// The longest row that one block sorts.
uint64_t tile_capacity(const gpu_plan *plan, const sort_task *task);

// The threads of a block that sorts many short segments: a power of two.
uint32_t short_tile_threads(const gpu_plan *plan, const sort_task *task);

// Whether the keys are 32-bit integers that carry nothing.
bool has_integers_only(const sort_task *task);

// Parameters that sort the task's items from where they lie.
tile_params tile_params_of(const sort_task *task);

// Lays out the shared memory in `params`, whose order and source are set.
block_shape lay_out_tile(tile_params *params, uint32_t threads);

// Sorts each `segment_length` items of each row.
void sort_by_tiles(gpu_plan *plan, const sort_task *task, uint64_t segment_length, bool networks_only);

#endif
