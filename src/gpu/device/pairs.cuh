// Instructions on the 16-bit halves of a word. The emulator has a twin of this file.
#pragma once

#include "gpu/device/ptx.cuh"

// The value of the float16 in the low half.
DEVICE float value_of_half(uint32_t pair) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(pair)));
    return value;
}

// Fills each half with its top bit.
DEVICE uint32_t signs_of_pair(uint32_t pair) {
    uint32_t signs;
    asm("prmt.b32 %0, %1, 0, 0xbb99;" : "=r"(signs) : "r"(pair));
    return signs;
}

// The lesser of `pair` + `step` and `other`, without a sign and without a carry between the halves.
DEVICE uint32_t lesser_of_pairs(uint32_t pair, uint32_t step, uint32_t other) {
    return __viaddmin_u16x2(pair, step, other);
}
