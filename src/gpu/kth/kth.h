// Finds places of the sort on the GPU. With a counting arena it enqueues nothing and only takes what it would
// need.
#pragma once

#include "core/kth_job.h"
#include "gpu/runtime/plan.h"

lanesort_status device_kth(const kth_job *job, gpu_queue *queue, arena *workspace);

// The same as a step of another operation's plan.
void plan_kth(gpu_plan *plan, const kth_job *job);
