// Picks the method for rows and ragged segments that are too long to be sorted on chip.
#ifndef LANESORT_GPU_SORT_LONG_SEGMENTS_H
#define LANESORT_GPU_SORT_LONG_SEGMENTS_H

#include "gpu/sort/passes/passes.h"

pass_context long_segments_begin(gpu_plan *plan, const sort_task *task);

// Takes the lists of at most `most` ragged segments, which the caller then fills.
void long_segments_take_lists(gpu_plan *plan, pass_context *passes, uint64_t most,
                              lanesort_algorithm algorithm);

void sort_long_segments(gpu_plan *plan, pass_context *passes, lanesort_algorithm algorithm);

#endif
