// Sorts a cluster's few winners. Every block gets the ordered bits of all, and for its own share of them
// counts those that come first.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/device/count_before.cuh"
#include "gpu/top_k/clusters/params.h"
#include "gpu/top_k/rows/row.cuh"

// For a count beyond 2^27 it may be a little too large.
DEVICE uint32_t over_cluster_size(const top_k_cluster_params &params, uint32_t count) {
    return static_cast<uint32_t>(uint64_t{count} * params.reciprocal >> 31);
}

// The winners are dealt to the blocks in turns, 32 at a time.
template <class Key>
class Ranking {
public:
    using Bits = BitsOf<Key>;

    DEVICE Ranking(const top_k_cluster_params &params, uint32_t count) : params_(params), count_(count) {}

    // `slot` is the winner's place in input order.
    DEVICE void add(uint32_t slot, Key key, uint64_t index) const {
        const Bits ordered = OrderedBits<Bits>{params_.arrays.order}(key);
        const uint32_t blocks = lesser(cluster_size(), turns());
        KEEP_ROLLED for (uint32_t block = 0; block < blocks; block++)
            store_remote(rivals() + slot, block, ordered);
        const uint32_t turn = slot / WARP_THREADS, lap = over_cluster_size(params_, turn);
        store_remote(winners() + lap * WARP_THREADS + slot % WARP_THREADS, turn - lap * cluster_size(),
                     Winner{index, key, 0});
    }

    // Comes before the cluster's barrier.
    DEVICE void pad() const {
        if (threadIdx.x < (0 - count_) % WARP_THREADS) rivals()[count_ + threadIdx.x] = ~Bits{0};
    }

    // Writes those of this block's winners that are among the first `kept`.
    DEVICE void write(const RowOutput &output, uint32_t kept) const {
        const uint32_t lap = cluster_size() * WARP_THREADS, own = block_in_cluster() * WARP_THREADS;
        Winner *winner = winners() + lane_id();
        KEEP_ROLLED for (uint32_t first = own; first < count_; first += lap, winner += WARP_THREADS) {
            const uint32_t before = count_before(rivals(), turns() * WARP_THREADS, first);
            if (first + lane_id() < count_) atomicAdd(&winner->place, before);
        }
        __syncthreads();
        winner = winners() + threadIdx.x;
        KEEP_ROLLED for (uint32_t slot = own + warp_id() * lap + lane_id(); slot < count_;
                         slot += block_warps() * lap, winner += blockDim.x) {
            if (winner->place < kept) output.write(winner->place, winner->key, winner->index);
        }
    }

private:
    struct Winner {
        uint64_t index;
        Key key;
        uint32_t place;
    };
    static_assert(sizeof(Winner) <= TOP_K_WINNER_SIZE, "the host sizes this");

    DEVICE uint32_t turns() const { return (count_ + WARP_THREADS - 1) / WARP_THREADS; }
    DEVICE Bits *rivals() const { return shared_at<Bits>(params_.shared.rivals); }
    DEVICE Winner *winners() const { return shared_at<Winner>(params_.shared.winners); }

    const top_k_cluster_params &params_;
    uint32_t count_;
};
