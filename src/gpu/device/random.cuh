// Hashes a seed to a position in [0, limit). With entropy in the seed, no input can be built to defeat a
// sample.
#pragma once

#include "gpu/device/thread.cuh"

DEVICE uint32_t draw_below(uint32_t seed, uint32_t limit) {
    uint32_t random = seed * 0x9e3779b1u;
    random = (random ^ random >> 15) * 0x85ebca6bu;
    return __umulhi((random ^ random >> 13) * 0xc2b2ae35u, limit);
}
