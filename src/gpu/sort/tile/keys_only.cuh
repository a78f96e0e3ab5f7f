// Sorts 32-bit keys that carry nothing and whose ties have equal bits. The keys themselves are sorted, which
// halves the shared memory traffic of sorting their positions.
#pragma once

#include "gpu/sort/tile/counting_sort.cuh"
#include "gpu/sort/tile/quantiles.cuh"

// Counts and places the words by their quantiles, and returns the fullest bin's count. Until the words move,
// the tile holds the map and their bins, for which the scan would leave no registers.
DEVICE uint32_t place_by_quantiles(const Packed &words, const CountingSort &counting) {
    constexpr int N = ITEMS_PER_THREAD;
    constexpr uint32_t PER_THREAD = Quantiles<uint32_t>::PER_THREAD, SHARE = BINS_PER_THREAD / PER_THREAD;
    const auto key_at = [&](int first, uint32_t item) {
        uint32_t key = words[first];
        UNROLL for (uint32_t i = 1; i < N / PER_THREAD; i++) key = item == i ? opaque(words[first + i]) : key;
        return key;
    };
    Quantiles<uint32_t> map{counting.tile.items};
    map.choose(key_at, counting.length, recall_over_block<Bounds<uint32_t>>(counting.scratch().kept_bounds),
               counting.scan_storage, [](uint32_t) { return SHARE; });
    counting.clear();

    const uint32_t per_slot = uniform(~0u / counting.length);
    const auto parked = [&](int item) -> uint2 & {
        return reinterpret_cast<uint2 *>(
            counting.tile.items)[item / ITEM_GROUP * blockDim.x + opaque(threadIdx.x)];
    };
    UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
        uint32_t keys[ITEM_GROUP], bins[ITEM_GROUP] = {};
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) keys[i] = opaque(words[first + i]);
        if (warp_first_slot<N>() + first * WARP_THREADS < counting.length)
            map(bins, keys, SHARE, striped_slot<N>(first), per_slot);
        parked(first) =
            make_uint2(__byte_perm(bins[0], bins[1], 0x5410), __byte_perm(bins[2], bins[3], 0x5410));
    }
    __syncthreads();

    uint2 groups[N / ITEM_GROUP];
    const auto fetch_bins = [&] {
        UNROLL for (int i = 0; i < N; i += ITEM_GROUP) groups[i / ITEM_GROUP] = parked(i);
    };
    const auto bin_at = [&](int i) {
        return opaque(i & 2 ? groups[i / ITEM_GROUP].y : groups[i / ITEM_GROUP].x) >> i % 2 * 16 & 0xffff;
    };
    fetch_bins();
    const uint32_t fullest = counting.count(bin_at);
    fetch_bins();
    __syncthreads();
    counting.place<false>(words, bin_at);
    return fullest;
}

// Leaves the striped words sorted in the tile, after a barrier.
template <class Spread = BitSpread<uint32_t>>
DEVICE void sort_words(const Packed &words, const CountingSort &counting) {
    // Find the range.
    Bounds<uint32_t> bounds;
    for_held_slots<ITEMS_PER_THREAD>(counting.length, [&](int item) { bounds.add(words[item]); });
    counting.clear();
    bounds = over_block(bounds, counting.scratch().kept_bounds);
    if (bounds.low == bounds.high) {
        for_held_slots<ITEMS_PER_THREAD>(counting.length,
                                         [&, own = counting.tile.striped()](int i) { own[i] = words[i]; });
        return counting.pad();
    }

    // Count the words into even bins.
    const Spread bin_of(bounds.low, bounds.high, CountingSort::bin_count());
    const auto bin_at = [&](int item) { return bin_of(opaque(words[item])); };
    uint32_t fullest = counting.count(bin_at);
    const bool one_key_a_bin = std::is_same_v<Spread, BitSpread<uint32_t>> &&
                               bounds.high - bounds.low < CountingSort::bin_count() / 16 * 15;

    // Place them in those or in better ones, and sort within the bins.
    if (one_key_a_bin || fullest <= OVERFULL) {
        counting.place<false>(words, bin_at);
        if (one_key_a_bin) return;
    } else {
        fullest = place_by_quantiles(words, counting);
    }
    counting.sort_windows(fullest);
}
