// Writes the inverse of a long sorted array, one window of input positions at a time.
#ifndef LANESORT_GPU_UNIQUE_INVERSE_INVERSE_H
#define LANESORT_GPU_UNIQUE_INVERSE_INVERSE_H

#include "core/unique_job.h"
#include "gpu/sort/borrowing.h"
#include "gpu/unique/inverse/params.h"

bool inverse_needs_windows(const gpu_plan *plan, const unique_job *job);

// The caller sets `wanted`, `marks` and `indices` of `params`. This must precede the other outputs, which it
// uses as scratch. Its workspace is free again afterwards.
void invert_by_windows(gpu_plan *plan, const unique_job *job, inverse_params params, idle_outputs idle);

#endif
