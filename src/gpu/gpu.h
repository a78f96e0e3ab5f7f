// Runs a job on the GPU: opens the device, provides the workspace, and for arrays in host memory copies them
// both ways and waits. The job is the same again when these return.
#ifndef LANESORT_GPU_GPU_H
#define LANESORT_GPU_GPU_H

#include "core/job.h"

lanesort_status gpu_run(any_job *job, const lanesort_exec *exec);
lanesort_status gpu_workspace_size(any_job *job, const lanesort_exec *exec, size_t *size_out);

#endif
