// Sorts the packed keys by a counting step, or by two where keys repeat.
#pragma once

#include "gpu/sort/tile/packed/state.cuh"

// From this many items in a bin on, a repeated key is worth a second counting step.
constexpr uint32_t MANY_TIES = 8 * HALF_WINDOW;

// Between two counting steps, a bin's entry holds its start in the low half. The high half is the low 16 bits
// of its pivot, which is one of its coarse keys. Returns a number whose sign tells on which side of the pivot
// an item lies.
template <class Bits, class Shape>
DEVICE int beyond_pivot(const PackedSort<Bits, Shape> &sort, uint32_t own_packed, uint32_t entry) {
    return static_cast<int16_t>((own_packed >> sort.shape.position_bits) - (entry >> 16));
}

// Draws the bins' pivots from one sampled item a thread. True if, in bins of more than `size` items, nearly
// all samples have their pivot's coarse key. Otherwise the entries are left as they were.
template <class Bits, class Shape>
DEVICE bool overfull_bins_are_ties(const PackedSort<Bits, Shape> &sort, uint32_t own_packed,
                                   const BitSpread<uint32_t> &bin_of, uint32_t size) {
    const bool has_word = sort.shape.holds(sampled_slot());
    uint32_t *const entry = sort.tile.items + (has_word ? bin_of(own_packed) : 0);
    const uint32_t start = entry[0];
    const bool in_overfull = has_word && entry[1] - start > size;
    __syncthreads();
    if (has_word) atomicExch(entry, own_packed >> sort.shape.position_bits << 16 | start);
    __syncthreads();
    if (__syncthreads_count(in_overfull && beyond_pivot(sort, own_packed, *entry)) <= STRAYS) return true;
    if (has_word) atomicExch(entry, start);
    __syncthreads();
    return false;
}

// The packed forms of one repeated key differ only in position. So a second counting step spreads them over
// their bin's slots by position, and sends other keys to the bin's ends. False if that leaves the tile
// unsorted.
template <class Bits, class Shape>
DEVICE bool spread_ties(const PackedSort<Bits, Shape> &sort, const Packed &packed,
                        const BitSpread<uint32_t> &first_bin_of) {
    const uint32_t last_bin = CountingSort::bin_count() - 2, per_position = ~0u / sort.shape.length;
    const auto bin_of = [&](uint32_t own_packed) {
        const uint32_t *const entry = sort.tile.items + lesser(first_bin_of(own_packed), last_bin);
        const int side = beyond_pivot(sort, own_packed, entry[0]);
        const uint32_t fraction = side < 0   ? 0
                                  : side > 0 ? ~0u
                                             : (own_packed & sort.position_mask()) * per_position;
        return ((entry[0] & 0xffff) + __umulhi(fraction, (entry[1] - entry[0]) & 0xffff)) /
               (ITEMS_PER_THREAD / int{BINS_PER_THREAD});
    };
    const CountingSort counting{sort.tile, sort.tile.items + CountingSort::bin_count(), sort.scan_storage,
                                sort.shape.length};
    counting.clear();
    __syncthreads();
    // A key whose items are all neighbours in the input stays in one bin, but is placed there nearly in
    // order.
    constexpr uint32_t MOST = 2 * OVERFULL;
    if (counting.count(packed, bin_of) > MOST) return false;
    counting.place<true>(packed, packed, bin_of);
    return counting.sort_windows(rounds_for_bin(MOST));
}

// False if a bin is overfull with different keys. The tile is then left unsorted.
template <class Bits, class Shape>
DEVICE bool sort_by_counting(const PackedSort<Bits, Shape> &sort, const Packed &packed, uint32_t top_coarse) {
    const CountingSort counting{sort.tile, sort.tile.items, sort.scan_storage, sort.shape.length};
    const uint32_t top_packed = top_coarse << sort.shape.position_bits | (sort.shape.length - 1);
    // The last bin stays empty, so that every other has an end.
    const BitSpread<uint32_t> bin_of(0, top_packed, CountingSort::bin_count() - 1);
    counting.clear();
    __syncthreads();
    const uint32_t fullest = counting.count(packed, bin_of);
    // Where one coarse key spans several bins, they divide its items by position already.
    if (fullest > MANY_TIES && top_coarse >= CountingSort::bin_count() / 2 &&
        overfull_bins_are_ties(sort, sampled_item(packed), bin_of, fullest > OVERFULL ? OVERFULL : MANY_TIES))
        return spread_ties(sort, packed, bin_of);
    if (fullest > OVERFULL) return false;
    counting.place<true>(packed, packed, bin_of);
    counting.sort_windows(rounds_for_bin(fullest));
    return true;
}
