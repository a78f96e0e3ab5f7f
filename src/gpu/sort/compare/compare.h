// Sorts by comparing every key of a row with every other. The time does not depend on the keys, and there is
// no workspace.
#ifndef LANESORT_GPU_SORT_COMPARE_COMPARE_H
#define LANESORT_GPU_SORT_COMPARE_COMPARE_H

#include "gpu/sort/task.h"

// For a few short rows, which then occupy the whole GPU. One block would take longer.
bool compare_all_suits(const gpu_plan *plan, const sort_task *task);

// Writes the first `kept` items of each sorted row.
void sort_by_comparing_all(gpu_plan *plan, const sort_task *task, uint64_t kept);

// For rows of a few keys. They may be sorted in place.
bool lane_rows_suit(const gpu_plan *plan, const sort_task *task);

void sort_lane_rows(gpu_plan *plan, const sort_task *task);

#endif
