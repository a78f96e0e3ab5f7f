// Tests all of a thread's keys into one mask, with a bit for each.
#pragma once

#include "gpu/device/thread.cuh"

template <int N, class Test>
DEVICE uint32_t mask_where(Test test) {
    uint32_t mask = 0;
    UNROLL for (int i = 0; i < N; i++) {
        if (test(i)) mask |= 1u << i;
    }
    return mask;
}

template <int N>
DEVICE uint32_t keys_at_most(const uint64_t (&keys)[N], uint64_t limit) {
    return mask_where<N>([&](int i) { return keys[i] <= limit; });
}

// The carry of a sum shifts into the mask, which takes two instructions a key instead of three.
template <int N>
DEVICE uint32_t keys_at_most(const uint32_t (&keys)[N], uint32_t limit) {
    uint32_t beyond = 0;
    UNROLL for (int i = N - 1; i >= 0; i--) {
        beyond = static_cast<uint32_t>(
            ((uint64_t{beyond} << 32 | keys[i]) + (uint64_t{opaque(beyond)} << 32 | ~limit)) >> 32);
    }
    return ~beyond;
}
