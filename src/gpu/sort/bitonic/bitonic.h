// The bitonic sort of rows of any length. It works in the outputs alone.
#ifndef LANESORT_GPU_SORT_BITONIC_BITONIC_H
#define LANESORT_GPU_SORT_BITONIC_BITONIC_H

#include "gpu/sort/task.h"

void bitonic_sort(gpu_plan *plan, const sort_task *task);

#endif
