// Searches in sorted arrays.
#pragma once

#include "gpu/device/thread.cuh"

// A binary search for the number of indices in [0, count) that pass. Those that pass must come first.
template <class Passes>
DEVICE uint32_t prefix_length(uint32_t count, Passes passes) {
    uint32_t length = 0;
    for (uint32_t step = 1u << bit_length(count) >> 1; step; step /= 2) {
        if (length + step <= count && passes(length + step - 1)) length += step;
    }
    return length;
}

// The same in half as many rounds, each of three tests that do not wait for each other.
template <class Passes>
DEVICE uint32_t prefix_length_in_fours(uint32_t count, Passes passes) {
    uint32_t length = 0;
    KEEP_ROLLED for (uint32_t step = count ? 1u << (top_bit(count) & ~1u) : 0; step; step /= 4) {
        uint32_t passed = 0;
        UNROLL for (uint32_t i = 1; i < 4; i++) {
            const uint32_t end = length + i * step;
            passed += passes(lesser(end, count) - 1) & (end <= count);
        }
        length += passed * step;
    }
    return length;
}
