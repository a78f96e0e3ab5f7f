// The parameters of groups.cu.
//
// A row is cut into groups of neighbouring keys. Its top k lie in the k groups whose best keys come first,
// with ties going to the earlier group. So one read of the row leaves two short selections, whatever the
// keys.
#ifndef LANESORT_GPU_TOP_K_GROUPS_PARAMS_H
#define LANESORT_GPU_TOP_K_GROUPS_PARAMS_H

#include "gpu/top_k/rows/params.h"

enum {
    TOP_K_GROUP_LOADS = 4,                                // vectors that a thread has in flight
    TOP_K_GROUP_UNIT = TOP_K_GROUP_LOADS * WARP_THREADS,  // the most groups that a warp reads at once
};

// The best key of each group of 2^group_bits, which is at least a vector.
typedef struct top_k_bests {
    char *keys;
    uint64_t stride;  // in keys
    uint32_t group_bits;
} top_k_bests;

typedef struct top_k_group_params {
    top_k_arrays arrays;
    top_k_bests bests;
    uint64_t parts;        // of a row
    uint32_t part_groups;  // the groups of a part
} top_k_group_params;

#endif
