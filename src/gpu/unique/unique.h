// Groups elements on the GPU. With a counting arena it enqueues nothing and only takes what it would need.
#ifndef LANESORT_GPU_UNIQUE_UNIQUE_H
#define LANESORT_GPU_UNIQUE_UNIQUE_H

#include "core/arena.h"
#include "core/unique_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_unique(const unique_job *job, gpu_queue *queue, arena *workspace);

#endif
