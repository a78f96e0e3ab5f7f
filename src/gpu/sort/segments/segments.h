// Sorts ragged segments. Their lengths are known only on the device, so every method is enqueued and each
// takes the segments that suit it.
#ifndef LANESORT_GPU_SORT_SEGMENTS_SEGMENTS_H
#define LANESORT_GPU_SORT_SEGMENTS_SEGMENTS_H

#include "core/sort_job.h"
#include "gpu/sort/task.h"

// `task` is the job's whole array, as one row.
void sort_segments(gpu_plan *plan, const sort_task *task, const sort_job *job);

#endif
