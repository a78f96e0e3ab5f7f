// Sorts along an axis that is not the last: transposes columns into rows, sorts those, and transposes back.
#ifndef LANESORT_GPU_SORT_AXIS_H
#define LANESORT_GPU_SORT_AXIS_H

#include "core/sort_job.h"
#include "gpu/sort/task.h"

// `arrays` holds the job's columns.
void sort_axis(gpu_plan *plan, const sort_task *arrays, const sort_job *job);

#endif
