// Histograms of entries, of which each block of a cluster fills its own.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/kth/entries/tiles.cuh"

// Each bin spans 2^shift entries.
template <class Entry>
struct EvenBins {
    EntryRange<Entry> range;
    uint32_t shift;

    // Of `count` bins, it uses a power of two.
    DEVICE EvenBins(EntryRange<Entry> over, uint32_t count)
        : range(over),
          shift(greater(bit_length(static_cast<Entry>(over.high - over.low)), top_bit(count)) -
                top_bit(count)) {}

    DEVICE uint32_t bin_of(Entry entry) const { return static_cast<uint32_t>((entry - range.low) >> shift); }

    DEVICE EntryRange<Entry> range_of(uint32_t bin) const {
        const Entry low = range.low + (Entry{bin} << shift);
        return {low, low + lesser<Entry>(range.high - low, (Entry{1} << shift) - 1)};
    }
};

// Calls add(entry) for the chosen items.
template <class Tile, class Add>
DEVICE void add_chosen(const Tile &tile, uint32_t chosen, Add add) {
    if (chosen == ALL_ITEMS<Tile::N>) {
        UNROLL for (int i = 0; i < Tile::N; i++) add(tile.entry(i));
    } else if (chosen) {
        UNROLL for (int i = 0; i < Tile::N; i++) {
            if (chosen >> i & 1) add(tile.entry(i));
        }
    }
}

// A scale says what an entry weighs. On this one each weighs 1, so the limit is a rank.
struct Counts {
    using Weight = uint32_t;

    template <class Entry>
    DEVICE Weight weight_of(Entry) const {
        return 1;
    }

    template <class Tile, class Entry>
    DEVICE void weigh(const Tile &tile, uint32_t chosen, const EvenBins<Entry> &bins, Weight *sums) const {
        add_chosen(tile, chosen, [&](Entry entry) { atomicAdd(&sums[bins.bin_of(entry)], 1); });
    }
};

// Over a warp. No sum of the three parts of a wide weight overflows.
DEVICE uint32_t sum_weights(uint32_t weight) { return warp_sum(weight); }
DEVICE uint64_t sum_weights(uint64_t weight) {
    const auto part = [&](int shift) {
        return uint64_t{warp_sum(static_cast<uint32_t>(weight >> shift) & 0x3fffff)} << shift;
    };
    return part(0) + part(22) + part(44);
}

DEVICE uint32_t scan_weights(uint32_t weight) { return warp_inclusive_sum(weight); }
DEVICE uint64_t scan_weights(uint64_t weight) { return wide_inclusive_sum(weight); }

// The bin in which the running weight passes a limit, and what is left of the limit at its start.
struct ChosenBin {
    uint64_t limit;
    uint32_t bin;
};

struct NarrowNotes {
    ChosenBin chosen;
    uint32_t listed;  // the block's entries in that bin
};
static_assert(sizeof(NarrowNotes) <= NARROW_NOTES_SIZE, "the host sizes this");

// A block alone takes the cheaper barrier.
DEVICE void sync_cluster_or_block() { cluster_size() == 1 ? __syncthreads() : cluster_sync_own(); }

// One block chooses among bins, of which each thread brings neighbours. The limit is limit_for(total), which
// is less than the total.
template <class Weight, int N, class Limit>
DEVICE ChosenBin choose_in_block(const narrow_shared &shared, const Weight (&own)[N], Limit limit_for) {
    NarrowNotes &notes = *shared_at<NarrowNotes>(shared.notes);
    auto *const of_warps = shared_at<Weight>(shared.scan_storage);
    Weight sum = 0;
    UNROLL for (const Weight weight : own) sum += weight;
    const Weight through = scan_weights(sum);
    if (lane_id() == WARP_THREADS - 1) of_warps[warp_id()] = through;
    __syncthreads();
    const Weight of_warp = lane_id() < block_warps() ? of_warps[lane_id()] : 0;
    const Weight before = through - sum + sum_weights(lane_id() < warp_id() ? of_warp : 0);
    // Beyond the limit this wraps around, and stays above any weight.
    Weight left = static_cast<Weight>(limit_for(sum_weights(of_warp))) - before;
    if (left < sum) {
        UNROLL for (int i = 0; i < N; i++) {
            if (left < own[i]) notes = {{left, threadIdx.x * N + i}, 0};
            left -= own[i];
        }
    }
    __syncthreads();
    return notes.chosen;
}

template <class Weight>
struct ClusterBins {
    static constexpr uint32_t PER_THREAD = NARROW_BINS_SIZE / sizeof(Weight);

    const narrow_shared &shared;

    static DEVICE uint32_t count() { return PER_THREAD * blockDim.x; }

    // It ends with a barrier.
    DEVICE Weight *cleared() const {
        UNROLL for (uint32_t i = 0; i < NARROW_BINS_SIZE / sizeof(uint4); i++) {
            shared_at<uint4>(shared.bins)[i * blockDim.x + threadIdx.x] = make_uint4(0, 0, 0, 0);
        }
        __syncthreads();
        return shared_at<Weight>(shared.bins);
    }

    // As choose_in_block(), over the bins of all blocks. They may read this one's until the cluster's next
    // barrier.
    template <class Limit>
    DEVICE ChosenBin choose(Limit limit_for) const {
        struct alignas(uint4) OwnBins {
            Weight weights[PER_THREAD];
        };
        __syncthreads();
        const OwnBins own = shared_at<OwnBins>(shared.bins)[threadIdx.x];
        if (cluster_size() == 1) return choose_in_block(shared, own.weights, limit_for);
        Weight sum = 0;
        UNROLL for (const Weight weight : own.weights) sum += weight;
        shared_at<Weight>(shared.thread_sums)[threadIdx.x] = sum;
        sum = sum_weights(sum);
        if (lane_id() == 0) shared_at<Weight>(shared.warp_sums)[warp_id()] = sum;
        cluster_sync_own();
        NarrowNotes &notes = *shared_at<NarrowNotes>(shared.notes);
        if (uniform(warp_id()) == 0) {
            const ChosenBin chosen = descend(limit_for);
            if (lane_id() == 0) notes = {chosen, 0};
        }
        __syncthreads();
        return notes.chosen;
    }

private:
    // All loads are in flight together.
    static DEVICE Weight sum_over_blocks(const Weight *own) {
        Weight sum = 0;
        UNROLL for (uint32_t block = 0; block < NARROW_MOST_BLOCKS; block++) {
            const Weight weight = load_remote(own, lesser(block, cluster_size() - 1));
            sum += block < cluster_size() ? weight : 0;
        }
        return sum;
    }

    // One warp chooses among the warps' sums, then among that warp's threads, then among that thread's bins.
    template <class Limit>
    DEVICE ChosenBin descend(Limit limit_for) const {
        Weight limit = 0;
        uint32_t chosen = 0;
        KEEP_ROLLED for (uint32_t step = 0; step < 3; step++) {
            const uint32_t width = step == 0 ? block_warps() : step == 1 ? WARP_THREADS : PER_THREAD;
            const uint32_t sums = step == 0 ? shared.warp_sums : step == 1 ? shared.thread_sums : shared.bins;
            chosen *= width;
            const Weight sum =
                sum_over_blocks(shared_at<Weight>(sums) + chosen + lesser(lane_id(), width - 1));
            const Weight through = scan_weights(lane_id() < width ? sum : 0);
            if (step == 0)
                limit = static_cast<Weight>(limit_for(__shfl_sync(~0u, through, WARP_THREADS - 1)));
            const uint32_t lane = __popc(__ballot_sync(~0u, through <= limit));
            limit -= __shfl_sync(~0u, through - sum, lane);
            chosen += lane;
        }
        return {limit, chosen};
    }
};
