// The GPU back end's top-k. With a counting arena it enqueues nothing and only takes what it would need.
#ifndef LANESORT_GPU_TOP_K_TOP_K_H
#define LANESORT_GPU_TOP_K_TOP_K_H

#include "core/arena.h"
#include "core/top_k_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_top_k(const top_k_job *job, gpu_queue *queue, arena *workspace);

#endif
