// The top k of each row by a cluster of blocks, or by one block.
#ifndef LANESORT_GPU_TOP_K_CLUSTERS_CLUSTERS_H
#define LANESORT_GPU_TOP_K_CLUSTERS_CLUSTERS_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/clusters/params.h"

typedef struct cluster_plan {
    top_k_lengths lengths;  // at first, all
    uint64_t rows;
    uint64_t size, threads;
    uint32_t group_bits;     // 0: no groups
    bool has_bests_launch;   // the whole card finds the groups' best keys first
    bool can_sort;           // k is small enough to be sorted in the same launch
    uint64_t selected_keys;  // that a row's cluster goes through in each round
} cluster_plan;

// The blocks are shaped to suit `rows` rows of `length` keys, but take any.
cluster_plan top_k_plan_clusters(gpu_plan *plan, const top_k_arrays *arrays, uint64_t rows, uint64_t length);

// The outputs must be unsorted unless the plan can sort.
void top_k_by_clusters(gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters);

#endif
