// Filters logits on the GPU. With a counting arena it enqueues nothing and only takes what it would need.
#pragma once

#include "core/arena.h"
#include "core/filter_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_filter(const filter_job *job, gpu_queue *queue, arena *workspace);
