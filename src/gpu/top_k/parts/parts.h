// The top k of few long rows, in input order, where k is too large for groups to help.
#ifndef LANESORT_GPU_TOP_K_PARTS_PARTS_H
#define LANESORT_GPU_TOP_K_PARTS_PARTS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/rows/params.h"

enum { TOP_K_LONGEST_SHARE = 1 << 30 };  // blocks count their keys in 32 bits

void top_k_by_parts(gpu_plan *plan, const top_k_arrays *arrays);

#endif
