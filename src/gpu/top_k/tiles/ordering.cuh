// Turns a thread's keys into unsigned integers that ascend and tie as their ordered bits do. A selection is
// limited by its integer instructions, so floats of 32 bits use the float unit, and those of 16 go in pairs.
#pragma once

#include "gpu/device/pairs.cuh"
#include "gpu/top_k/rows/row.cuh"

// Multiplying by 1 or -1 and adding 0 leaves only one zero and one NaN, whose bits follow those of every
// number. Where NaNs come first, the floats take the opposite direction, and the resulting integers are
// negated.
template <int N>
DEVICE void order_floats(const key_order &order, const uint32_t (&keys)[N], uint32_t (&ordered)[N]) {
    constexpr uint32_t SIGN = 1u << 31;
    const bool nans_lead = static_cast<uint32_t>(order.ordered_nan) < SIGN;
    const float factor = (static_cast<uint32_t>(order.flip) != 0) != nans_lead ? -1.0f : 1.0f;
    const uint32_t direction = opaque(nans_lead ? ~0u : 1u), middle = opaque(SIGN);
    UNROLL for (int i = 0; i < N; i++) {
        const uint32_t bits = __float_as_uint(__fmaf_rn(__uint_as_float(keys[i]), factor, 0.0f));
        ordered[i] =
            (bits ^ (static_cast<uint32_t>(static_cast<int32_t>(bits) >> 31) & ~SIGN)) * direction + middle;
    }
}

template <int N>
DEVICE void order_floats(const key_order &order, const uint16_t (&keys)[N], uint32_t (&ordered)[N]) {
    constexpr uint32_t ONES = 0x10001, SIGNS = 0x8000 * ONES;
    const uint32_t flip = order.flip ? ~0u : 0, nans = static_cast<uint32_t>(order.ordered_nan) * ONES;
    const uint32_t to_overflow = (0x7fff - static_cast<uint32_t>(order.infinity)) * ONES;
    uint32_t pairs[N / 2];
    memcpy(pairs, keys, sizeof pairs);
    UNROLL for (int i = 0; i < N / 2; i++) {
        const uint32_t early = signs_of_pair(pairs[i]) ^ flip,
                       is_nan = signs_of_pair((pairs[i] & ~SIGNS) + to_overflow);
        const uint32_t numbers = ((pairs[i] | SIGNS) ^ early) + (early & ONES);
        const uint32_t both = (numbers & ~is_nan) | (nans & is_nan);
        ordered[2 * i] = both & 0xffff;
        ordered[2 * i + 1] = both >> 16;
    }
}

template <class Key, int N>
DEVICE void order_keys(const key_order &order, const Key (&keys)[N], BitsOf<Key> (&ordered)[N]) {
    using Bits = BitsOf<Key>;
    if (order.kind == KEY_INTEGER) {
        UNROLL for (int i = 0; i < N; i++) ordered[i] = keys[i] ^ static_cast<Bits>(order.flip);
    } else if constexpr (sizeof(Key) == 2 || sizeof(Key) == 4) {
        order_floats(order, keys, ordered);
    } else {
        const OrderedBits<Bits> to_ordered(order);
        UNROLL for (int i = 0; i < N; i++) ordered[i] = to_ordered(keys[i]);
    }
}
