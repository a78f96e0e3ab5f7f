// Sorts a few short rows with the whole GPU, by comparing every key with every other. One block would take
// longer, and up to three times longer still on clustered keys. It takes no workspace.
#ifndef LANESORT_GPU_SORT_COMPARE_COMPARE_H
#define LANESORT_GPU_SORT_COMPARE_COMPARE_H

#include "gpu/sort/task.h"

bool compare_all_suits(const gpu_plan *plan, const sort_task *task);

// Writes the first `kept` items of each sorted row.
void sort_by_comparing_all(gpu_plan *plan, const sort_task *task, uint64_t kept);

#endif
