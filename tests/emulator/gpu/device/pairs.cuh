// The portable twin of src/gpu/device/pairs.cuh, which documents these functions.
#pragma once

#include "gpu/device/ptx.cuh"

DEVICE float value_of_half(uint32_t pair) {
    const int exponent = pair >> 10 & 31, fraction = pair & 1023;
    float value = ldexpf(static_cast<float>(exponent ? 1024 + fraction : 2 * fraction), exponent - 25);
    if (exponent == 31) value = fraction ? NAN : INFINITY;
    return pair & 0x8000 ? -value : value;
}

DEVICE uint32_t signs_of_pair(uint32_t pair) { return (pair >> 15 & 0x10001) * 0xffff; }

DEVICE uint32_t lesser_of_pairs(uint32_t pair, uint32_t step, uint32_t other) {
    const auto half = [&](uint32_t shift) {
        return min(((pair >> shift) + (step >> shift)) & 0xffff, other >> shift & 0xffff) << shift;
    };
    return half(0) | half(16);
}
