// Finds where the k-th key of a cluster's shares lies, by rounds of histograms over a range that shrinks.
//
// Each block counts its own keys, and sums its bins into bands. After one barrier of the cluster, every block
// reads the bands of all, and then the bins of the one band that matters. Warp w reads from block w.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/top_k/clusters/params.h"
#include "gpu/top_k/tiles/tile.cuh"

struct CutNotes {
    uint32_t bin, before, count;  // the k-th key's bin, and the cluster's keys before and in that bin
    uint32_t first_band;          // that holds any key
    uint2 of_block[16];           // a block's keys below the range, and within it
};
static_assert(sizeof(CutNotes) <= TOP_K_NOTES_SIZE, "the host sizes this");

// Rounds use two of these in turns, since other blocks may read one until they arrive in the next round.
struct Histogram {
    uint32_t bands[TOP_K_FAN];
    uint32_t totals[2][TOP_K_FAN];  // over the cluster: of the bands, and of one band's bins

    DEVICE uint32_t *bins() { return reinterpret_cast<uint32_t *>(this + 1); }
};

template <class Key>
struct Selection {
    Cut<Key> cut;            // for this block
    uint32_t count;          // of the cluster's winners
    BitsOf<Key> least_bits;  // no key lies below these
};

class CutFinder {
public:
    // A barrier must follow.
    DEVICE explicit CutFinder(const top_k_cluster_params &params) : params_(params) { clear(histogram()); }

    // Lets from `wanted` to `most` keys win. All of the former lie in `range`, and no key lies below it.
    template <class Key>
    DEVICE Selection<Key> select(Tile<Key> &tile, KeyRange<Key> range, uint32_t wanted, uint32_t most) {
        uint32_t below = 0, below_in_block = 0;
        auto least_bits = range.low;
        KEEP_ROLLED for (bool is_first = true;; is_first = false) {
            const uint32_t shift = range.shift_for(params_.bin_bits);
            tile.count(range, params_.bin_bits, histogram().bins());
            find_bin(wanted - below, below_in_block);
            if (is_first) least_bits += BitsOf<Key>{notes().first_band * TOP_K_FAN} << shift;
            range = range.of_bin(notes().bin, shift);
            below += notes().before;
            if (below + notes().count <= most || shift == 0) break;
        }
        const uint32_t ties = below + notes().count <= most ? notes().count : wanted - below;
        const uint2 earlier = lane_id() < block_in_cluster() ? notes().of_block[lane_id()] : make_uint2(0, 0);
        const uint32_t earlier_ties = lesser(warp_sum(earlier.y), ties);
        return {{range, ties - earlier_ties, warp_sum(earlier.x) + earlier_ties}, below + ties, least_bits};
    }

private:
    DEVICE CutNotes &notes() const { return *shared_at<CutNotes>(params_.shared.notes); }
    DEVICE uint32_t bin_count() const { return 1u << params_.bin_bits; }

    DEVICE Histogram &histogram() const { return *shared_at<Histogram>(histogram_); }

    DEVICE void clear(Histogram &counts) const {
        const uint32_t vectors = sizeof(Histogram) / sizeof(uint4) + bin_count() / 4;
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < vectors; i += blockDim.x) {
            reinterpret_cast<uint4 *>(&counts)[i] = make_uint4(0, 0, 0, 0);
        }
    }

    DEVICE void sum_bands(Histogram &counts) const {
        constexpr uint32_t LANES = TOP_K_FAN / TOP_K_BINS_PER_THREAD;
        if (threadIdx.x * TOP_K_BINS_PER_THREAD >= bin_count()) return;
        const uint4 *const own = reinterpret_cast<const uint4 *>(counts.bins()) +
                                 threadIdx.x / LANES * 2 * LANES + threadIdx.x % LANES;
        uint32_t sum = sum_of(own[0]) + sum_of(own[LANES]);
        UNROLL for (uint32_t mask = 1; mask < LANES; mask *= 2) sum += shuffle_xor(sum, mask);
        if (threadIdx.x % LANES == 0) counts.bands[threadIdx.x / LANES] = sum;
    }

    // The sum of the first `end` counts, of which each lane holds two.
    static DEVICE uint32_t sum_before(uint2 counts, uint32_t end) {
        return warp_sum((2 * lane_id() < end ? counts.x : 0) + (2 * lane_id() + 1 < end ? counts.y : 0));
    }

    // Notes the bin of the `wanted`-th key. `below_in_block` grows by the keys before that bin in the block
    // that this warp reads. It begins and ends with a barrier.
    DEVICE void find_bin(uint32_t wanted, uint32_t &below_in_block) {
        Histogram &own = histogram();
        const bool is_alone = cluster_size() == 1, reads = warp_id() < cluster_size();
        __syncthreads();
        sum_bands(own);
        is_alone ? __syncthreads() : cluster_sync_own();
        histogram_ ^= params_.shared.histograms[0] ^ params_.shared.histograms[1];

        const uint32_t *counts = own.bands;
        uint32_t bin = 0, before = 0;
        UNROLL for (uint32_t step = 0; step < 2; step++) {
            uint2 of_block = make_uint2(0, 0);
            if (reads) {
                const uint2 *const pair = reinterpret_cast<const uint2 *>(counts) + lane_id();
                of_block = is_alone ? *pair : load_remote(pair, warp_id());
            }
            if (step == 0) clear(histogram());
            uint2 total = of_block;
            if (!is_alone) {
                if (of_block.x) atomicAdd(&own.totals[step][2 * lane_id()], of_block.x);
                if (of_block.y) atomicAdd(&own.totals[step][2 * lane_id() + 1], of_block.y);
                __syncthreads();
                if (reads) total = reinterpret_cast<const uint2 *>(own.totals[step])[lane_id()];
            }
            if (!reads) continue;
            const uint32_t through = before + warp_inclusive_sum(total.x + total.y);
            const uint32_t found = __popc(__ballot_sync(~0u, through < wanted)) +
                                   __popc(__ballot_sync(~0u, through - total.y < wanted));
            bin = bin * TOP_K_FAN + found;
            before += sum_before(total, found);
            below_in_block += sum_before(of_block, found);
            counts = own.bins() + bin * TOP_K_FAN;
            if (step == 0) {
                const uint32_t empty =
                    __popc(__ballot_sync(~0u, !through)) + __popc(__ballot_sync(~0u, through == total.y));
                if (threadIdx.x == 0) notes().first_band = empty;
            } else if (lane_id() == found / 2) {
                notes().of_block[warp_id()] = make_uint2(below_in_block, found % 2 ? of_block.y : of_block.x);
                if (warp_id() != 0) continue;
                notes().bin = bin;
                notes().before = before;
                notes().count = found % 2 ? total.y : total.x;
            }
        }
        __syncthreads();
    }

    const top_k_cluster_params &params_;
    uint32_t histogram_ = params_.shared.histograms[0];
};
