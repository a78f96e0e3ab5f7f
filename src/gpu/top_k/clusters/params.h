// The parameters of clusters.cu.
#ifndef LANESORT_GPU_TOP_K_CLUSTERS_PARAMS_H
#define LANESORT_GPU_TOP_K_CLUSTERS_PARAMS_H

#include "gpu/top_k/groups/params.h"
#include "gpu/top_k/tiles/params.h"

enum {
    TOP_K_BINS_PER_THREAD = 8,  // at most
    TOP_K_BAND = 32,            // bins
    TOP_K_MOST_BANDS = 64,      // two for each lane
    TOP_K_RANKED_SIZE = 64,     // bytes of entries that a thread holds in a sorting network

    // Bytes of shared memory for these structs of the kernel.
    TOP_K_ENDS_SIZE = 4 * (TOP_K_MOST_BANDS + 4),
    TOP_K_SUMS_SIZE = 4 * (4 * TOP_K_MOST_BANDS + 2),
    TOP_K_ROW_SIZE = 160,
};

// What follows from a row's length.
typedef struct top_k_row_plan {
    uint32_t wanted;
    uint32_t group_bits;    // 0: one selection, without groups
    uint32_t count, share;  // the slots of the first selection, and those of each block
} top_k_row_plan;

// The segments that a launch takes.
typedef struct top_k_lengths {
    uint64_t shortest, longest;
    uint32_t giant_bits;  // unless it is 0, those of 2^this keys or more have a launch of their own
    bool are_giants;      // this is that launch
} top_k_lengths;

typedef struct top_k_cluster_params {
    top_k_arrays arrays;
    top_k_row_plan full_row;
    uint32_t size, reciprocal;  // the blocks of a cluster, and 2^31 over that, rounded up
    uint32_t capacity;          // the slots of a tile in each of them
    uint32_t group_bits;        // the least; 0: no groups
    uint32_t bin_bits;
    // A selection may end as soon as no more than this many are left, since a later step drops the losers.
    uint32_t most_groups;
    uint32_t most_winners;  // 0: the outputs are in input order
    bool may_end_alone;     // one block has room for all groups that win
    struct {
        top_k_tile_shared tile;
        uint32_t counts, ends[2], sums, row;
        uint32_t groups;   // the block's share of those that won
        uint32_t winners;  // the entries of all, if they are to be sorted
    } shared;
    top_k_bests bests;  // without a stride, a cluster finds them itself
    top_k_lengths lengths;
    uint64_t tasks;  // rows, or places to look for giants
} top_k_cluster_params;

// Divides by the size of the cluster. For a count beyond 2^27 the result may be a little too large.
SHARED_FUNCTION uint32_t over_cluster_size(const top_k_cluster_params *params, uint32_t count) {
    return (uint32_t)((uint64_t)count * params->reciprocal >> 31);
}

// A cluster that finds the bests itself must hold them all, in `capacity` slots.
SHARED_FUNCTION uint32_t top_k_group_bits_to_fit(uint32_t bits, uint64_t length, uint64_t capacity) {
    while ((length - 1) >> bits >= capacity) bits++;
    return bits;
}

SHARED_FUNCTION top_k_row_plan top_k_plan_row(const top_k_cluster_params *params, uint64_t length) {
    const uint64_t k = params->arrays.k;
    uint32_t bits = params->group_bits;
    if (bits && !params->bests.stride) {
        bits = length > params->capacity ? top_k_group_bits_to_fit(bits, length, params->capacity) : 0;
    }
    if (k << bits > length / 2) bits = 0;
    const uint32_t count = (uint32_t)((length + (1u << bits) - 1) >> bits);
    const uint32_t unit = top_k_thread_keys(params->arrays.order.width);
    const uint32_t share = (over_cluster_size(params, count + params->size - 1) + unit - 1) & (0 - unit);
    const top_k_row_plan row = {(uint32_t)(k < length ? k : length), bits, count, share};
    return row;
}

#endif
