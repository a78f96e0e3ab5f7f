// Sorts on the GPU. With a counting arena it enqueues nothing and only takes what it would need.
#ifndef LANESORT_GPU_SORT_SORT_H
#define LANESORT_GPU_SORT_SORT_H

#include "core/arena.h"
#include "core/sort_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_sort(const sort_job *job, gpu_queue *queue, arena *workspace);

#endif
