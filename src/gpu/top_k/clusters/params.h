// The parameters of clusters.cu.
#ifndef LANESORT_GPU_TOP_K_CLUSTERS_PARAMS_H
#define LANESORT_GPU_TOP_K_CLUSTERS_PARAMS_H

#include "gpu/top_k/groups/params.h"
#include "gpu/top_k/tiles/params.h"

enum {
    TOP_K_BINS_PER_THREAD = 8,  // at most
    TOP_K_FAN = 64,             // the bins of a band, and the most bands: two for each lane
    TOP_K_NOTES_SIZE = 16 * 9,  // bytes of shared memory for CutNotes
    TOP_K_ROW_SIZE = 208,       // the same for a Row
    TOP_K_WINNER_SIZE = 24,     // the same for a Winner
};

typedef struct top_k_cluster_params {
    top_k_arrays arrays;
    uint64_t shortest, longest;  // other rows are left to another launch
    top_k_bests bests;           // without keys, a cluster finds them itself
    // A selection may end as soon as no more than this many are left, if a later step drops the losers.
    uint32_t most_groups;   // 0: no groups
    uint32_t most_winners;  // 0: the outputs are in input order
    uint32_t group_bits;    // the least
    uint32_t bin_bits;
    uint32_t reciprocal;  // 2^31 over the cluster's size, rounded up
    struct {
        top_k_tile_shared tile;
        uint32_t histograms[2], notes, row;
        uint32_t groups;           // the block's share of those that won
        uint32_t rivals, winners;  // the ordered bits of all winners, and the block's share of them
    } shared;
} top_k_cluster_params;

// A cluster that finds the bests itself must hold them all, in `capacity` slots.
SHARED_FUNCTION uint32_t top_k_group_bits_to_fit(uint32_t bits, uint64_t length, uint64_t capacity) {
    while ((length - 1) >> bits >= capacity) bits++;
    return bits;
}

#endif
