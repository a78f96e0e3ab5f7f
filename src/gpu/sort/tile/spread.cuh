// Maps that spread the ordered bits in [low, high] over [0, count) and never decrease. They choose only the
// speed of a sort: any such map gives the same answer.
#pragma once

#include "gpu/device/thread.cuh"
#include "gpu/sort/tile/params.h"

// Keeps a rounded quotient from reaching `count`.
constexpr float SPREAD_MARGIN = 0.9999f;

// The high half of a product with this takes [0, top] to [0, count).
DEVICE uint32_t scale_for(uint32_t top, uint32_t count) {
    return __float2uint_rz(
        __fdividef(static_cast<float>(count) * (0x1p32f * SPREAD_MARGIN), static_cast<float>(top)));
}

// Even in the ordered bits. `count` is below 2^31.
template <class Bits>
struct BitSpread {
    Bits low;
    uint32_t up, scale;
    uint32_t factor, offset;  // of one multiply-add that stands for the subtraction and the shift

    DEVICE BitSpread(Bits its_low, Bits its_high, uint32_t count)
        : BitSpread(scaled(its_low,
                           8 * sizeof(Bits) - bit_length(static_cast<Bits>((its_high - its_low) | 1)), 0)) {
        scale = scale_for(leading_bits((its_high - its_low) | 1), count);
    }

    // Rebuilds a spread from its members. Both terms are opaque, or the compiler would subtract first again.
    static DEVICE BitSpread scaled(Bits low, uint32_t up, uint32_t scale) {
        const uint32_t factor = opaque(1u << up % 32);
        return {low, up, scale, factor, opaque(0 - static_cast<uint32_t>(low) * factor)};
    }

    DEVICE BitSpread(Bits its_low, uint32_t its_up, uint32_t its_scale, uint32_t its_factor,
                     uint32_t its_offset)
        : low(its_low), up(its_up), scale(its_scale), factor(its_factor), offset(its_offset) {}

    DEVICE uint32_t leading_bits(Bits distance) const { return distance << up >> (8 * sizeof(Bits) - 32); }
    DEVICE uint32_t operator()(Bits ordered) const {
        if constexpr (sizeof(Bits) == 4) return __umulhi(ordered * factor + offset, scale);
        return __umulhi(leading_bits(ordered - low), scale);
    }
};

// Even in the values of floats as wide as Bits. Bell-shaped data needs it: most of the range of its bits is
// taken by exponents that hardly occur.
template <class Bits>
struct ValueSpread {
    using Real = std::conditional_t<sizeof(Bits) == 8, double, float>;
    static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    static constexpr Bits octave = Bits{1} << (sizeof(Bits) == 8 ? 52 : 23);
    // Beyond these widths of the range, the scale could overflow.
    static constexpr Real LEAST_WIDTH = 1e-25f, GREATEST_WIDTH = 1e30f;

    Real origin, scale;

    static DEVICE Real from_bits(Bits bits) {
        if constexpr (sizeof(Bits) == 8) {
            return __longlong_as_double(static_cast<long long>(bits));
        } else {
            return __uint_as_float(bits);
        }
    }

    // Negated when descending, so that it rises with the ordered bits.
    static DEVICE Real value_of(Bits ordered) {
        return from_bits(ordered & sign ? ordered ^ sign : 0 - ordered);
    }

    static DEVICE Real width_of(Bits low, Bits high) { return value_of(high) - value_of(low); }

    static DEVICE bool fits(const key_order &order) {
        return order.kind == KEY_FLOAT && order.width == sizeof(Bits);
    }

    // Within two octaves the bits are about as even.
    static DEVICE bool suits_floats(Bits low, Bits high) {
        if (high - low < 2 * octave) return false;
        const Real width = width_of(low, high);
        return width > LEAST_WIDTH && width < GREATEST_WIDTH;
    }

    static DEVICE bool suits(const key_order &order, Bits low, Bits high) {
        return fits(order) && suits_floats(low, high);
    }

    DEVICE ValueSpread(Bits low, Bits high, uint32_t count)
        : origin(value_of(low)),
          scale(__fdividef(static_cast<float>(count) * SPREAD_MARGIN,
                           static_cast<float>(width_of(low, high)))) {}

    static DEVICE ValueSpread scaled(Bits low, float scale) { return {value_of(low), scale}; }
    DEVICE ValueSpread(Real its_origin, Real its_scale) : origin(its_origin), scale(its_scale) {}

    DEVICE uint32_t value_at(Real distance) const {
        return __float2uint_rz(static_cast<float>(distance * scale));
    }
    DEVICE uint32_t operator()(Bits ordered) const { return value_at(value_of(ordered) - origin); }
};
