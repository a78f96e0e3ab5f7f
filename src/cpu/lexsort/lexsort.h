// Lexsort, as a step of a call that has begun. With a counting arena it only takes what it would need.
#pragma once

#include "core/arena.h"
#include "core/lexsort_job.h"
#include "cpu/team.h"

SPECIALIZED uint64_t ordered_in(const key_column *column, size_t row) {
    return ordered_bits(&column->order,
                        element_load(column->keys + row * column->stride, 0, column->order.width));
}

// If `heads` is given, it also sets heads[0], and heads[i] where row i of the order differs from the one
// before. Gives back the workspace that it took.
void cpu_run_lexsort(cpu_call *call, const lexsort_job *job, bool *heads, arena *workspace);
