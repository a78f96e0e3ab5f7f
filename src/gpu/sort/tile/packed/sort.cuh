// The stable order of a tile's keys, whatever their width, by sorting them packed into 32 bits.
#pragma once

#include "gpu/sort/tile/packed/coarse_keys.cuh"
#include "gpu/sort/tile/packed/full_windows.cuh"
#include "gpu/sort/tile/packed/networks.cuh"

// Follows the placing: whether so many neighbours have different keys under one coarse key that only windows
// of full keys are worth running. Passes a barrier.
template <class Bits, class Shape>
DEVICE bool coarse_keys_fail(const PackedSort<Bits, Shape> &sort) {
    const uint32_t slot = blocked_slot<ITEMS_PER_THREAD>() + lane_id() % ITEMS_PER_THREAD;
    bool fails = false;
    if (slot + 1 < sort.shape.length) {
        const uint32_t left = sort.tile[slot], right = sort.tile[slot + 1];
        fails = (left ^ right) <= sort.position_mask() &&
                sort.keys[sort.origin(left, 0)] != sort.keys[sort.origin(right, 0)];
    }
    return uniform(static_cast<uint32_t>(__syncthreads_count(fails))) * 8 * ITEMS_PER_THREAD >
           sort.shape.length;
}

// Orders the packed keys by bin, and returns the fullest bin's count. It tries even bins, and if one of those
// is overfull, quantiles.
template <class Bits, class Shape>
DEVICE uint32_t place_in_bins(const PackedSort<Bits, Shape> &sort, CoarseMap map) {
    const CountingSort counting{sort.tile, sort.tile.items, sort.scan_storage, sort.shape.length};
    KEEP_ROLLED for (;; map = CoarseMap::QUANTILES) {
        Packed packed;
        const uint32_t top_coarse = pack_by_map(sort, packed, map);
        const uint32_t top_packed = top_coarse << sort.shape.position_bits | (sort.shape.length - 1);
        const BitSpread<uint32_t> bin_of(0, top_packed, CountingSort::bin_count());
        const auto bin_at = [&](int item) { return bin_of(opaque(packed[item])); };
        counting.clear();
        __syncthreads();
        const uint32_t fullest = counting.count(bin_at);
        if (fullest > OVERFULL && map != CoarseMap::QUANTILES) continue;
        counting.place<true>(packed, bin_at);
        return fullest;
    }
}

template <class Bits, class Shape>
DEVICE void sort_by_counting(const PackedSort<Bits, Shape> &sort, CoarseMap map) {
    constexpr uint32_t FEW = 3 * HALF_WINDOW;
    const uint32_t fullest = place_in_bins(sort, map);
    Repair repair = {false, blocked_slot<ITEMS_PER_THREAD>() < sort.shape.length};
    if (fullest <= FEW || sort.notes.exact || !coarse_keys_fail(sort)) {
        CountingSort{sort.tile, sort.tile.items, sort.scan_storage, sort.shape.length}.sort_windows(fullest);
        if (sort.notes.exact) return;
        repair = repair_coarse_ties(sort);
    }
    if (!repair.is_done) sort_full_windows(sort, repair.is_disordered);
}

// Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
template <class Bits, class Shape>
DEVICE void sort_packed(const PackedSort<Bits, Shape> &sort, const KeyRange<Bits> &range,
                        bool networks_only) {
    if (threadIdx.x == 0) sort.notes.range = range;
    if constexpr (Shape::single) {
        if (!networks_only) return sort_by_counting(sort, first_map(sort, range));
    }
    __syncthreads();
    sort_by_networks(sort);
}
