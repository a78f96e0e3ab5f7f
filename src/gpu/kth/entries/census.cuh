// Tells every block of a cluster which keys all of them have in a range, and how many entries each has.
#pragma once

#include "gpu/kth/entries/bins.cuh"

template <class Bits>
struct Census {
    struct alignas(uint4) OfBlock {
        Bounds<Bits> keys;
        uint32_t count;
    };

    OfBlock own;  // which the other blocks read
    Bounds<Bits> keys;
    uint32_t most;                            // entries of one block
    uint32_t starts[NARROW_MOST_BLOCKS + 1];  // the entries of all earlier blocks

    DEVICE uint32_t total() const { return starts[NARROW_MOST_BLOCKS]; }
};
static_assert(sizeof(Census<uint64_t>) <= NARROW_CENSUS_SIZE, "the host sizes this");

// Each thread brings its keys, and the block's count is in its notes. Only one warp reads the other blocks,
// since scattered remote loads take turns. Another barrier of the cluster lies between two calls.
template <class Bits>
DEVICE const Census<Bits> &take_census(const narrow_shared &shared, Bounds<Bits> keys) {
    Census<Bits> &census = *shared_at<Census<Bits>>(shared.census);
    auto *const of_warps = shared_at<Bounds<Bits>>(shared.scan_storage);
    keys = keys.over_warp();
    if (lane_id() == 0) of_warps[warp_id()] = keys;
    __syncthreads();
    typename Census<Bits>::OfBlock of_lane{};
    if (warp_id() == 0) {
        keys = recall_over_block<Bounds<Bits>>(shared_at<uint32_t>(shared.scan_storage));
        if (lane_id() == 0) census.own = of_lane = {keys, shared_at<NarrowNotes>(shared.notes)->listed};
    }
    if (cluster_size() > 1) cluster_sync_own();
    if (warp_id() == 0) {
        if (cluster_size() > 1 && lane_id() < cluster_size()) of_lane = load_remote(&census.own, lane_id());
        keys = of_lane.keys.over_warp();
        const uint32_t start = warp_inclusive_sum(of_lane.count) - of_lane.count,
                       most = warp_max(of_lane.count);
        if (lane_id() <= NARROW_MOST_BLOCKS) census.starts[lane_id()] = start;
        if (lane_id() == 0) census.keys = keys, census.most = most;
    }
    __syncthreads();
    return census;
}
