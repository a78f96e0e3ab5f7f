// The sort of long segments: partition them by sampled splitters until the buckets fit a block, then finish
// each on chip.
#ifndef LANESORT_GPU_SORT_PARTITION_PARTITION_H
#define LANESORT_GPU_SORT_PARTITION_PARTITION_H

#include "gpu/sort/passes/passes.h"

// Keys of up to two bytes take fewer moves as radix passes.
bool partition_suits(const gpu_plan *plan, const pass_context *passes);

// Buckets that come out longer than this are left to radix passes.
uint64_t partition_capacity(const gpu_plan *plan, const pass_context *passes);

// It needs the context's buffers.
void partition_sort(gpu_plan *plan, pass_context *passes);

#endif
