// Groups keys that are the numbers of their groups.
#ifndef LANESORT_GPU_UNIQUE_NUMBERED_NUMBERED_H
#define LANESORT_GPU_UNIQUE_NUMBERED_NUMBERED_H

#include "core/unique_job.h"
#include "gpu/runtime/plan.h"

// Numbered groups that are few enough get every output from two launches.
bool numbers_suit(const gpu_plan *plan, const unique_job *job);
void group_by_numbers(gpu_plan *plan, const unique_job *job);

// Any number of groups get every output from a sort. There must be keys.
void group_by_sorting_numbers(gpu_plan *plan, const unique_job *job);

#endif
