// The top k of long rows, where a block can hold several times k candidates.
#ifndef LANESORT_GPU_TOP_K_BLOCKS_BLOCKS_H
#define LANESORT_GPU_TOP_K_BLOCKS_BLOCKS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/rows/params.h"

// The largest k that the shared memory and the threads of a block allow.
uint64_t top_k_block_limit(const gpu_plan *plan, const top_k_arrays *arrays);

void top_k_by_blocks(gpu_plan *plan, const top_k_arrays *arrays);

#endif
