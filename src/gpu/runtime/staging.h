// Gives a job's arrays in host memory dense twins in the workspace, and copies between the two.
#ifndef LANESORT_GPU_RUNTIME_STAGING_H
#define LANESORT_GPU_RUNTIME_STAGING_H

#include "core/arena.h"
#include "core/job.h"
#include "gpu/runtime/driver.h"

// Points the job at the twins, and enqueues the copies of the inputs unless the arena only counts. An output
// that may be its input shares that one's twin.
lanesort_status stage_arrays(any_job *job, gpu_queue *queue, arena *workspace);

// Enqueues the copies of the outputs to the host. Gaps between their rows are left untouched.
lanesort_status return_outputs(const any_job *job, gpu_queue *queue);

// Points the job at the caller's arrays again.
void unstage_arrays(any_job *job);

#endif
