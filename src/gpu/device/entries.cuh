// An entry is one integer: a key's ordered bits in the high half, and its position in the row in the low
// half. So a row's entries all differ, and ascend in the order of its stable sort.
#pragma once

#include "gpu/device/warp.cuh"

template <class Bits>
using EntryOf = std::conditional_t<sizeof(Bits) == 4, uint64_t, __uint128_t>;

// No position has all its bits set, so this follows every true entry.
template <class Entry>
constexpr Entry NO_ENTRY = ~Entry{0};

template <class Bits>
DEVICE EntryOf<Bits> make_entry(Bits ordered, Bits position) {
    return EntryOf<Bits>{ordered} << 8 * sizeof(Bits) | position;
}

DEVICE uint32_t bit_length(__uint128_t value) {
    const auto high = static_cast<uint64_t>(value >> 64);
    return high ? 64 + bit_length(high) : bit_length(static_cast<uint64_t>(value));
}

DEVICE __uint128_t warp_min(__uint128_t value) {
    const uint64_t high = warp_min(static_cast<uint64_t>(value >> 64));
    return __uint128_t{high} << 64 |
           warp_min(value >> 64 == high ? static_cast<uint64_t>(value) : ~uint64_t{0});
}

template <class Entry>
struct EntryRange {
    Entry low, high;

    DEVICE bool holds(Entry entry) const { return low <= entry && entry <= high; }
    DEVICE EntryRange over_warp() const { return {warp_min(low), ~warp_min(~high)}; }
};
