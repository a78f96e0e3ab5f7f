// Writes the outputs of lanesort_unique from elements that lie in group order, and from their marks.
#ifndef LANESORT_GPU_UNIQUE_EMIT_EMIT_H
#define LANESORT_GPU_UNIQUE_EMIT_EMIT_H

#include "gpu/sort/borrowing.h"
#include "gpu/unique/emit/params.h"

// The caller sets `wanted`, `marks` and `indices` of `groups`, and `keys` unless the rows must be gathered.
void emit_groups(gpu_plan *plan, const unique_job *job, emit_params groups, idle_outputs idle);

#endif
