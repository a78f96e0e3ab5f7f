// Orders rows on the GPU. With a counting arena it enqueues nothing and only takes what it would need.
#ifndef LANESORT_GPU_LEXSORT_LEXSORT_H
#define LANESORT_GPU_LEXSORT_LEXSORT_H

#include "core/arena.h"
#include "core/lexsort_job.h"
#include "gpu/runtime/driver.h"

lanesort_status device_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace);

#endif
