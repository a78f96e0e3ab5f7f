// Sorts keys of one or two bytes that carry nothing, without moving any: it counts each value, and writes the
// values again in order.
#ifndef LANESORT_GPU_SORT_COUNTING_COUNTING_H
#define LANESORT_GPU_SORT_COUNTING_COUNTING_H

#include "gpu/sort/task.h"

bool counting_suits(const gpu_plan *plan, const sort_task *task);
void sort_by_counting(gpu_plan *plan, const sort_task *task);

#endif
