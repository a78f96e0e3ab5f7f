// Sorts a few long rows, which together fit the multiprocessors' shared memory, in two launches: one sorts
// tiles, and one gathers each slice of the output from them and sorts that.
#ifndef LANESORT_GPU_SORT_SLICES_SLICES_H
#define LANESORT_GPU_SORT_SLICES_SLICES_H

#include "gpu/sort/task.h"

bool slices_suit(const gpu_plan *plan, const sort_task *task);

void sort_by_slices(gpu_plan *plan, const sort_task *task);

#endif
