// Tells every block of a cluster which keys all of them have in a range, and how many entries each has.
#pragma once

#include "gpu/kth/entries/bins.cuh"

// A block's own count is that of its notes.
template <class Bits>
class Census {
public:
    const narrow_shared &shared;

    // Combines the keys of all threads. If `Counts`, the functions below then hold. Another barrier of the
    // cluster lies between two calls.
    template <bool Counts>
    DEVICE Bounds<Bits> take(Bounds<Bits> keys) const {
        keys = over_block(keys, shared_at<uint32_t>(shared.scan_storage));
        if (cluster_size() == 1) return keys;
        if (threadIdx.x == 0) state().own = {keys, Counts ? own_count() : 0};
        cluster_sync_own();
        // Only one warp reads the other blocks, since scattered remote loads take turns.
        if (uniform(warp_id()) == 0) {
            const OfBlock its = lane_id() < cluster_size() ? load_remote(&state().own, lane_id()) : OfBlock{};
            const OfBlock all = {its.keys.over_warp(), warp_max(its.count)};
            const uint32_t start = warp_inclusive_sum(its.count) - its.count;
            if (lane_id() <= NARROW_MOST_BLOCKS) state().starts[lane_id()] = start;
            if (lane_id() == 0) state().all = all;
        }
        __syncthreads();
        return {uniform(state().all.keys.low), uniform(state().all.keys.high)};
    }

    DEVICE uint32_t own_count() const { return shared_at<NarrowNotes>(shared.notes)->listed; }
    DEVICE uint32_t most() const { return cluster_size() == 1 ? own_count() : state().all.count; }
    DEVICE uint32_t total() const { return before(cluster_size()); }

    DEVICE uint32_t before(uint32_t block) const {
        return cluster_size() == 1 ? block * own_count() : state().starts[block];
    }

private:
    struct alignas(uint4) OfBlock {
        Bounds<Bits> keys;
        uint32_t count;
    };

    struct State {
        OfBlock own, all;  // `all` has the greatest count
        uint32_t starts[NARROW_MOST_BLOCKS + 1];
    };
    static_assert(sizeof(State) <= NARROW_CENSUS_SIZE, "the host sizes this");

    DEVICE State &state() const { return *shared_at<State>(shared.census); }
};
