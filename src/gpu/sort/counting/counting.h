// Sorts keys of one or two bytes that carry nothing, without moving any: it counts each value, and writes the
// values again in order.
#ifndef LANESORT_GPU_SORT_COUNTING_COUNTING_H
#define LANESORT_GPU_SORT_COUNTING_COUNTING_H

#include "gpu/sort/task.h"

bool counting_suits(const gpu_plan *plan, const sort_task *task);

// Counts forget the order of keys that tie but differ in their bits, such as signed zeros. If it meets any,
// it writes nothing and sets the word that it returns. That is NULL for integers, which have no such ties.
const uint32_t *sort_by_counting(gpu_plan *plan, const sort_task *task);

#endif
