// Scans, reductions and network steps across the lanes of a warp.
#pragma once

#include "gpu/device/thread_network.cuh"

DEVICE uint32_t lanes_below() { return (1u << lane_id()) - 1; }

DEVICE uint64_t warp_min(uint64_t value) {
    const uint32_t high = warp_min(static_cast<uint32_t>(value >> 32));
    return uint64_t{high} << 32 | warp_min(value >> 32 == high ? static_cast<uint32_t>(value) : ~0u);
}

DEVICE uint64_t warp_max(uint64_t value) { return ~warp_min(~value); }

DEVICE uint64_t warp_or(uint64_t value) {
    return uint64_t{warp_or(static_cast<uint32_t>(value >> 32))} << 32 |
           warp_or(static_cast<uint32_t>(value));
}

// warp_inclusive_sum() for 64-bit values.
DEVICE uint64_t wide_inclusive_sum(uint64_t value) {
    UNROLL for (uint32_t distance = 1; distance < WARP_THREADS; distance *= 2) {
        const uint64_t earlier = __shfl_up_sync(~0u, value, distance);
        if (lane_id() >= distance) value += earlier;
    }
    return value;
}

DEVICE uint64_t uniform(uint64_t value) {
    return uint64_t{uniform(static_cast<uint32_t>(value >> 32))} << 32 |
           uniform(static_cast<uint32_t>(value));
}

DEVICE uint32_t shuffle_xor(uint32_t word, uint32_t mask) { return __shfl_xor_sync(~0u, word, mask); }

DEVICE uint64_t shuffle_xor(uint64_t word, uint32_t mask) {
    const uint32_t high = shuffle_xor(static_cast<uint32_t>(word >> 32), mask);
    return uint64_t{high} << 32 | shuffle_xor(static_cast<uint32_t>(word), mask);
}

DEVICE __uint128_t shuffle_xor(__uint128_t word, uint32_t mask) {
    const __uint128_t high = shuffle_xor(static_cast<uint64_t>(word >> 64), mask);
    return high << 64 | shuffle_xor(static_cast<uint64_t>(word), mask);
}

// One side of a comparator whose other item lies in another thread. Items that tie are identical.
template <class Item>
DEVICE Item keep_side(bool lower, Item mine, Item other) {
    return (other < mine) == lower ? other : mine;
}

// Compares each item with the item of the same number in lane ^ mask.
template <class Item, int N>
DEVICE void compare_in_warp(Item (&items)[N], uint32_t mask) {
    const bool lower = !(lane_id() >> top_bit(mask) & 1);
    UNROLL for (Item &item : items) item = keep_side(lower, item, shuffle_xor(item, mask));
}
