// The sort, as a step of a call that has begun. With a counting arena it only takes what it would need.
#pragma once

#include "core/arena.h"
#include "core/sort_job.h"
#include "cpu/team.h"

// Gives back the workspace that it took.
void cpu_run_sort(cpu_call *call, const sort_job *job, arena *workspace);

// A job of dense rows that has no outputs yet.
static inline sort_job dense_sort_job(key_order order, const void *keys, size_t rows, size_t length) {
    return (sort_job){.order = order,
                      .rows = rows,
                      .length = length,
                      .inner = 1,
                      .in_stride = length,
                      .out_stride = length,
                      .keys = keys,
                      .index_width = sizeof(uint64_t)};
}
