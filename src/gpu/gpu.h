// The GPU back end, for arrays in device or host memory.
#ifndef LANESORT_GPU_H
#define LANESORT_GPU_H

#include "sort_job.h"

lanesort_status gpu_sort(const sort_job *job, const lanesort_exec *exec);
lanesort_status gpu_sort_workspace_size(const sort_job *job, const lanesort_exec *exec, size_t *size_out);

#endif
