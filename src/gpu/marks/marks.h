// Marks where groups of equal neighbours start, for lanesort_unique and lanesort_lexsort.
#ifndef LANESORT_GPU_MARKS_MARKS_H
#define LANESORT_GPU_MARKS_MARKS_H

#include "gpu/marks/grids.h"
#include "gpu/marks/params.h"

static inline uint64_t marked_tile_length(const gpu_plan *plan) {
    return plan->tuning->group_threads * MARKS_PER_THREAD;
}

mark_table take_marks(gpu_plan *plan, uint64_t length);

// For a kernel that walks marked tiles, with `shared_size` bytes of its own.
block_shape marked_tile_block(const gpu_plan *plan, uint64_t shared_size);

void mark_keys(gpu_plan *plan, const mark_keys_params *params);

#endif
