// Turns a thread's keys into ordered bits. Selection does so little else with a key that this step counts.
#pragma once

#include "gpu/device/keys.cuh"

// Returns false if it has seen that none of the keys is a NaN.
template <class Bits, int N>
DEVICE bool order_keys(const key_order &order, Bits (&keys)[N]) {
    if constexpr (sizeof(Bits) == 4) {
        if (order.kind == KEY_FLOAT && order.width == 4) {
            float magnitudes = 0;
            UNROLL for (const Bits key : keys) magnitudes += fabsf(__uint_as_float(key));
            if (magnitudes >= 0) {  // else one is a NaN
                const float direction = order.flip ? -1 : 1;
                UNROLL for (Bits &key : keys) {
                    // Adding zero turns -0 into +0.
                    const Bits directed = __float_as_uint(__fmaf_rn(__uint_as_float(key), direction, 0));
                    const auto negative = static_cast<Bits>(static_cast<int32_t>(directed) >> 31);
                    key = (directed ^ (negative | 1u << 31)) - negative;
                }
                return false;
            }
        }
    }
    OrderedBits<Bits>{order}(keys);
    return true;
}
