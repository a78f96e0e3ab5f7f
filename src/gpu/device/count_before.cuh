// Finds the ranks of 32 keys in shared memory by counting the keys that precede each.
#pragma once

#include <string.h>

#include "gpu/device/thread.cuh"

// Each lane takes the key in slot `first` + its number, and counts over its warp's share of all `slots`. Both
// are multiples of 32. The counts of a block's warps add up to the rank in the stable sort.
template <class Bits>
DEVICE uint32_t count_before(const Bits *ordered_keys, uint32_t slots, uint32_t first) {
    constexpr uint32_t KEYS = sizeof(uint4) / sizeof(Bits);
    const auto count = [&](uint32_t start, uint32_t end, auto precedes) {
        uint32_t counted = 0;
        _Pragma("unroll 4") for (uint32_t slot = start + warp_id() * KEYS; slot < end;
                                 slot += block_warps() * KEYS) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(ordered_keys + slot);
            Bits others[KEYS];
            memcpy(others, &vector, sizeof vector);
            UNROLL for (uint32_t i = 0; i < KEYS; i++) counted += precedes(others[i], slot + i);
        }
        return counted;
    };
    const uint32_t position = first + lane_id();
    const Bits own = ordered_keys[position];
    return count(0, first, [&](Bits other, uint32_t) { return other <= own; }) +
           count(first, first + WARP_THREADS,
                 [&](Bits other, uint32_t slot) { return slot < position ? other <= own : other < own; }) +
           count(first + WARP_THREADS, slots, [&](Bits other, uint32_t) { return other < own; });
}
