// Sorts arrays that lie in device memory.
#ifndef LANESORT_DEVICE_SORT_H
#define LANESORT_DEVICE_SORT_H

#include "arena.h"
#include "gpu/driver.h"
#include "sort_job.h"

// Enqueues the whole sort. With a counting arena it enqueues nothing and only takes what it would need.
lanesort_status device_sort(const sort_job *job, gpu_queue *queue, arena *workspace);

#endif
