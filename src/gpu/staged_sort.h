// Sorts arrays that lie in host memory on the GPU.
#ifndef LANESORT_STAGED_SORT_H
#define LANESORT_STAGED_SORT_H

#include "arena.h"
#include "gpu/driver.h"
#include "sort_job.h"

// Enqueues the copies to the device, the sort, and the copies back; the caller waits for them. With a
// counting arena it enqueues nothing and only takes what it would need.
lanesort_status staged_sort(const sort_job *job, gpu_queue *queue, arena *workspace);

#endif
