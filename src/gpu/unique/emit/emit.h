// Groups elements that lie in their groups' order: marks where each run starts, then writes the outputs.
#ifndef LANESORT_GPU_UNIQUE_EMIT_EMIT_H
#define LANESORT_GPU_UNIQUE_EMIT_EMIT_H

#include "gpu/sort/borrowing.h"
#include "gpu/unique/params.h"

static inline uint64_t marked_tile_length(const gpu_plan *plan) {
    return plan->tuning->group_threads * MARKS_PER_THREAD;
}

mark_table take_marks(gpu_plan *plan, uint64_t length);

// For a kernel that walks marked tiles, with `shared_size` bytes of its own.
block_shape marked_tile_block(const gpu_plan *plan, uint64_t shared_size);

void mark_keys(gpu_plan *plan, const mark_keys_params *params);
void mark_rows(gpu_plan *plan, const ties_params *params);

// The caller sets `runs.wanted`, `marks` and `indices`, and `keys` unless the rows must be gathered.
void emit_groups(gpu_plan *plan, const unique_job *job, emit_params groups, idle_outputs idle);

#endif
