// Picks the method for rows, and for segments too long for a block.
#ifndef LANESORT_GPU_SORT_ROWS_H
#define LANESORT_GPU_SORT_ROWS_H

#include "gpu/sort/passes/passes.h"

// Whether the method needs no passes, and so can return indices and a payload together.
bool rows_need_no_passes(const gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm);

void sort_rows(gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm);

void sort_long_segments(gpu_plan *plan, pass_context *passes, lanesort_algorithm algorithm);

#endif
