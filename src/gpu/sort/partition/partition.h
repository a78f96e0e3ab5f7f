// The sort of long segments: partition them by sampled splitters until the buckets fit a block, then finish
// each on chip.
#ifndef LANESORT_GPU_SORT_PARTITION_PARTITION_H
#define LANESORT_GPU_SORT_PARTITION_PARTITION_H

#include "gpu/sort/passes/passes.h"

// Keys of up to two bytes take fewer moves as radix passes.
bool partition_suits(const gpu_plan *plan, const pass_context *passes);

void partition_sort(gpu_plan *plan, pass_context *passes);

#endif
