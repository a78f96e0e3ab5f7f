// Finds the best key of each group with the whole card, for rows that their own blocks would read slowly.
#ifndef LANESORT_GPU_TOP_K_GROUPS_GROUPS_H
#define LANESORT_GPU_TOP_K_GROUPS_GROUPS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/groups/params.h"

// Not for segments.
top_k_bests top_k_find_bests(gpu_plan *plan, const top_k_arrays *arrays, uint32_t group_bits);

#endif
