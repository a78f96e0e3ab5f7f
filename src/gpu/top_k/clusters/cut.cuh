// Finds where the k-th key of a cluster's shares lies, by rounds of histograms over a range that shrinks.
//
// Each block counts its own keys into bins, and sums the counts up to each bin's end. A band is TOP_K_BAND
// neighbouring bins. After one barrier of the cluster, every block searches the sums of all blocks: first at
// the ends of the bands, and then within one band. Warp w reads the sums of block w.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/top_k/clusters/params.h"
#include "gpu/top_k/tiles/tile.cuh"

// For each band and each bin, the block's keys up to its end. The bins follow the struct, so that those at -2
// and -1 are the keys below the range.
struct Ends {
    uint32_t of_bands[TOP_K_MOST_BANDS];
    uint4 below;

    DEVICE uint32_t *of_bins() { return reinterpret_cast<uint32_t *>(this + 1); }
};
static_assert(sizeof(Ends) == TOP_K_ENDS_SIZE, "the host sizes this");

// The cluster's sums, two for each lane. `bands` and `window` are over all blocks, at the ends of the bands
// and within the chosen band. `earlier` is the window over the earlier blocks alone.
struct ClusterEnds {
    uint2 bands[WARP_THREADS], window[WARP_THREADS], earlier[WARP_THREADS];
    // The last few keys in the range, which every block sends to all. They have all bits set until they
    // arrive.
    uint32_t few[WARP_THREADS];
    uint32_t sent;
};
static_assert(sizeof(ClusterEnds) <= TOP_K_SUMS_SIZE, "the host sizes this");

template <class Key>
struct Selection {
    Cut<Key> cut;       // for this block
    uint32_t place;     // of its first winner
    uint32_t count;     // of the cluster's winners
    BitsOf<Key> least;  // no key lies below this
};

// The range that holds the k-th key: its end, and the keys before and through it, in all blocks and in
// earlier ones.
template <class Key>
struct Reach {
    BitsOf<Key> last;
    uint2 all, earlier;
};

class CutFinder {
public:
    // A barrier must follow.
    DEVICE explicit CutFinder(const top_k_cluster_params &params) : params_(params) {
        // The last threads clear, since the first warp is busy describing the row.
        const uint32_t own = blockDim.x - 1 - threadIdx.x;
        if (own < summing_threads()) clear(own);
    }

    // Lets the first `wanted` keys win, or up to `most` if that saves a round. Those `wanted` keys lie in
    // `range`, and no key lies below it.
    template <class Key, bool Resident>
    DEVICE Selection<Key> select(Tile<Key, Resident> &tile, KeyRange<Key> range, uint32_t wanted,
                                 uint32_t most) {
        most = greater(most, wanted);
        auto least = range.low;
        uint32_t own_below = 0, within = ~0u;
        KEEP_ROLLED while (true) {
            const uint32_t shift = range.shift_for(params_.bin_bits);
            tile.count(range, params_.bin_bits, counts(), within < size() * block_warps());
            sum_up(own_below);
            const uint2 bands = share_bands();
            const uint32_t band = count_below(bands, wanted);
            const uint32_t *const own = ends().of_bins() + band * TOP_K_BAND, *const all = share_band(own);
            const auto bin = static_cast<int>(__popc(__ballot_sync(~0u, all[lane_id()] < wanted)));
            const uint32_t before = all[bin - 1], through = all[bin];
            if (within == ~0u) least += BitsOf<Key>{count_below(bands, 1) * TOP_K_BAND} << shift;
            range = range.of_bin(band * TOP_K_BAND + bin, shift);
            own_below = own[bin - 1];
            within = through - before;
            const bool goes_on = __all_sync(~0u, shift && through > most);
            if (goes_on && (!Resident || __all_sync(~0u, is_alone || within > WARP_THREADS))) continue;

            const uint32_t *const of_earlier = in_window(sums().earlier) + bin;
            Reach<Key> reach = {range.high(), {before, through}, {of_earlier[-1], of_earlier[0]}};
            if constexpr (Resident) {
                if (goes_on) reach = among_few(tile, range, reach, wanted);
            }
            const uint32_t count = reach.all.y <= most ? reach.all.y : wanted, ties = count - reach.all.x;
            const uint32_t earlier_ties = lesser(reach.earlier.y - reach.earlier.x, ties);
            return {{reach.last, count != reach.all.y, ties - earlier_ties},
                    reach.earlier.x + earlier_ties,
                    count,
                    least};
        }
    }

    // Whether the block selects without the rest of its cluster.
    bool is_alone = true;
    DEVICE uint32_t size() const { return is_alone ? 1 : params_.size; }

    DEVICE void publish() const { is_alone ? __syncthreads() : cluster_sync(); }

    // They are 0 between rounds.
    DEVICE uint32_t *counts() const { return shared_at<uint32_t>(params_.shared.counts); }
    DEVICE Ends &ends() const { return *shared_at<Ends>(ends_); }

    // Turns the counts into ends. It begins with a barrier, and another must follow.
    DEVICE void sum_up(uint32_t below) const {
        uint32_t *const of_warps = shared_at<uint32_t>(params_.shared.tile.scan_storage);
        const uint32_t own = opaque(threadIdx.x);
        const bool sums = own < summing_threads();
        uint4 first = {}, second = {};
        uint32_t end = 0;
        __syncthreads();
        if (sums) {
            first = reinterpret_cast<const uint4 *>(counts())[2 * own];
            second = reinterpret_cast<const uint4 *>(counts())[2 * own + 1];
            end = warp_inclusive_sum(sum_of(first) + sum_of(second));
            if (lane_id() == WARP_THREADS - 1) of_warps[warp_id()] = end;
            clear(own);
        }
        __syncthreads();
        if (!sums) return;
        end += below + warp_sum(lane_id() < warp_id() ? of_warps[lane_id()] : 0);
        reinterpret_cast<uint4 *>(ends().of_bins())[2 * own] = ends_of(first, end - sum_of(second));
        reinterpret_cast<uint4 *>(ends().of_bins())[2 * own + 1] = ends_of(second, end);
        constexpr uint32_t LANES = TOP_K_BAND / TOP_K_BINS_PER_THREAD;
        if (own % LANES == LANES - 1) ends().of_bands[own / LANES] = end;
        if (own == 0) ends().below = make_uint4(below, below, below, below);
    }

private:
    static constexpr uint32_t WINDOW_LANES = TOP_K_BAND / 2 + 1;  // a band, and the two ends before it

    DEVICE ClusterEnds &sums() const { return *shared_at<ClusterEnds>(params_.shared.sums); }
    DEVICE uint32_t summing_threads() const { return (1u << params_.bin_bits) / TOP_K_BINS_PER_THREAD; }

    DEVICE void clear(uint32_t thread) const {
        uint4 *const own = reinterpret_cast<uint4 *>(counts()) + 2 * thread;
        own[0] = own[1] = make_uint4(0, 0, 0, 0);
        if (thread >= WARP_THREADS) return;
        sums().bands[thread] = sums().window[thread] = sums().earlier[thread] = make_uint2(0, 0);
        sums().few[thread] = ~0u;
        sums().sent = 0;
    }

    static DEVICE uint4 ends_of(uint4 counts, uint32_t end) {
        return make_uint4(end - counts.w - counts.z - counts.y, end - counts.w - counts.z, end - counts.w,
                          end);
    }

    static DEVICE void add_to(uint2 &sums, uint2 pair) {
        atomicAdd(&sums.x, pair.x);
        atomicAdd(&sums.y, pair.y);
    }

    static DEVICE uint32_t count_below(uint2 pair, uint32_t limit) {
        return __popc(__ballot_sync(~0u, pair.x < limit)) + __popc(__ballot_sync(~0u, pair.y < limit));
    }

    static DEVICE const uint32_t *in_window(const uint2 *window) { return &window[1].x; }

    // Returns two of the cluster's ends of bands. Those beyond the last follow all others.
    DEVICE uint2 share_bands() const {
        const uint2 *pair = reinterpret_cast<const uint2 *>(ends().of_bands) + lane_id();
        if (!is_alone) {
            cluster_sync_own();
            if (warp_id() < params_.size) add_to(sums().bands[lane_id()], load_remote(pair, warp_id()));
            pair = sums().bands + lane_id();
        }
        __syncthreads();
        return 2 * TOP_K_BAND * lane_id() >> params_.bin_bits ? make_uint2(~0u, ~0u) : *pair;
    }

    // Returns the cluster's ends of the band whose own are given, from the one before it on.
    DEVICE const uint32_t *share_band(const uint32_t *own) {
        if (is_alone) return own;
        if (warp_id() < params_.size) {
            const uint2 pair = load_remote(
                reinterpret_cast<const uint2 *>(own) - 1 + lesser(lane_id(), WINDOW_LANES - 1), warp_id());
            add_to(sums().window[lane_id()], pair);
            if (warp_id() < block_in_cluster()) add_to(sums().earlier[lane_id()], pair);
        }
        // Other blocks may read these ends until they arrive in the next round.
        ends_ ^= params_.shared.ends[0] ^ params_.shared.ends[1];
        __syncthreads();
        return in_window(sums().window);
    }

    // Narrows a range whose keys a warp can hold down to one value, sooner than a round would.
    template <class Key>
    DEVICE Reach<Key> among_few(Tile<Key, true> &tile, const KeyRange<Key> &range, const Reach<Key> &reach,
                                uint32_t wanted) const {
        using Bits = BitsOf<Key>;
        const uint32_t count = reach.all.y - reach.all.x, earlier = reach.earlier.y - reach.earlier.x;
        Bits *const few = sums().few;
        tile.find_few(range, [&](const Bits *offsets, uint32_t own) {
            const uint32_t first = earlier + warp_max(lane_id() == 0 ? atomicAdd(&sums().sent, own) : 0);
            KEEP_ROLLED for (uint32_t i = 0; i < own; i++) {
                if (lane_id() < params_.size) send_remote(few + first + i, lane_id(), offsets[i]);
            }
        });
        __syncthreads();
        Bits own = 0;
        KEEP_ROLLED
        do {
            own = poll_sent(few + lane_id());
        } while (__any_sync(~0u, own == ~Bits{0} && lane_id() < count));
        uint32_t through = reach.all.x;
        KEEP_ROLLED for (uint32_t i = 0; i < count; i++) through += __shfl_sync(~0u, own, i) <= own;
        const Bits cut = warp_min(through >= wanted ? own : ~Bits{0});
        const uint32_t lower = __ballot_sync(~0u, own < cut), up_to = __ballot_sync(~0u, own <= cut);
        const auto with_lanes = [&](uint32_t before, uint32_t lanes) {
            return make_uint2(before + __popc(lower & lanes), before + __popc(up_to & lanes));
        };
        return {range.low + cut, with_lanes(reach.all.x, ~0u),
                with_lanes(reach.earlier.x, __ballot_sync(~0u, lane_id() < earlier))};
    }

    const top_k_cluster_params &params_;
    uint32_t ends_ = params_.shared.ends[0];
};
