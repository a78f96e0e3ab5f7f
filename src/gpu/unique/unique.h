// Groups elements on the GPU. With a counting arena these enqueue nothing and only take what they would need.
#ifndef LANESORT_GPU_UNIQUE_UNIQUE_H
#define LANESORT_GPU_UNIQUE_UNIQUE_H

#include "core/arena.h"
#include "core/unique_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_unique(const unique_job *job, gpu_queue *queue, arena *workspace);

// For arrays in host memory: also enqueues the copies to the device and back.
lanesort_status staged_unique(const unique_job *job, gpu_queue *queue, arena *workspace);

#endif
