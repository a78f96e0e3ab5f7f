// Picks the method for rows.
#ifndef LANESORT_GPU_SORT_ROWS_H
#define LANESORT_GPU_SORT_ROWS_H

#include "gpu/sort/task.h"

// Whether the method needs no passes, and so can return indices and a payload together.
bool rows_need_no_passes(const gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm);

void sort_rows(gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm);

#endif
