// Writes the inverse of a long sorted sequence window by window.
#ifndef LANESORT_GPU_UNIQUE_INVERSE_INVERSE_H
#define LANESORT_GPU_UNIQUE_INVERSE_INVERSE_H

#include "gpu/sort/borrowing.h"
#include "gpu/unique/params.h"

bool inverse_needs_windows(const gpu_plan *plan, const unique_job *job);

// Before the other outputs, which it borrows. Its workspace is free again afterwards.
void invert_by_windows(gpu_plan *plan, const unique_job *job, const emit_params *groups, idle_outputs idle);

#endif
