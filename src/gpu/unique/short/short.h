// Groups a short array in one launch, without a workspace.
#ifndef LANESORT_GPU_UNIQUE_SHORT_SHORT_H
#define LANESORT_GPU_UNIQUE_SHORT_SHORT_H

#include "core/unique_job.h"
#include "gpu/runtime/plan.h"

bool is_short_array(const gpu_plan *plan, const unique_job *job);
void group_short_array(gpu_plan *plan, const unique_job *job);

#endif
