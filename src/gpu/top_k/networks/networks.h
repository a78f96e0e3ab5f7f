// The top k of short rows, by sorting networks in registers.
#ifndef LANESORT_GPU_TOP_K_NETWORKS_NETWORKS_H
#define LANESORT_GPU_TOP_K_NETWORKS_NETWORKS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/rows/params.h"

void top_k_by_networks(gpu_plan *plan, const top_k_arrays *arrays);

#endif
