// The top k of each row by a cluster of blocks, or by one block.
#ifndef LANESORT_GPU_TOP_K_CLUSTERS_CLUSTERS_H
#define LANESORT_GPU_TOP_K_CLUSTERS_CLUSTERS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/rows/params.h"

typedef struct cluster_plan {
    uint64_t shortest, longest;  // of the rows that it takes
    uint64_t size, threads;
    uint32_t group_bits;     // 0: no groups
    bool has_bests_launch;   // the whole card finds the groups' best keys first
    bool can_sort;           // k is small enough to be sorted in the same launch
    uint64_t selected_keys;  // that a row's cluster goes through in each round
} cluster_plan;

// For the rows from `shortest` to `longest` keys, whose blocks are shaped to suit `length`.
cluster_plan top_k_plan_clusters(gpu_plan *plan, const top_k_arrays *arrays, uint64_t shortest,
                                 uint64_t length, uint64_t longest);

// The outputs must be unsorted unless the plan can sort.
void top_k_by_clusters(gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters);

#endif
