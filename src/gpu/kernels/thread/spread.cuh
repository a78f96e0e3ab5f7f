// Maps that spread the ranks in [low, high] over [0, levels) and never decrease. They choose only the speed
// of a sort: any such map gives the same answer.
#pragma once

#include "thread/basics.cuh"

// Keeps a rounded quotient from reaching `levels`.
constexpr float SPREAD_MARGIN = 0.9999f;

// The high half of a product with this takes [0, top] to [0, levels).
DEVICE uint32_t scale_for(uint32_t top, uint32_t levels) {
    return __float2uint_rz(
        __fdividef(static_cast<float>(levels) * (0x1p32f * SPREAD_MARGIN), static_cast<float>(top)));
}

// Even in the ranks. `levels` is below 2^31.
template <class Word>
struct BitSpread {
    Word low;
    uint32_t up, scale;
    uint32_t factor, offset;  // of one multiply-add that stands for the subtraction and the shift

    DEVICE BitSpread(Word low_rank, Word high_rank, uint32_t levels)
        : BitSpread(scaled(low_rank,
                           8 * sizeof(Word) - bit_length(static_cast<Word>((high_rank - low_rank) | 1)), 0)) {
        scale = scale_for(leading_bits((high_rank - low_rank) | 1), levels);
    }

    // From the members of another. Both terms are opaque, or the compiler would subtract first again.
    static DEVICE BitSpread scaled(Word low, uint32_t up, uint32_t scale) {
        const uint32_t factor = opaque(1u << up % 32);
        return {low, up, scale, factor, opaque(0 - static_cast<uint32_t>(low) * factor)};
    }

    DEVICE BitSpread(Word low_rank, uint32_t its_up, uint32_t its_scale, uint32_t its_factor,
                     uint32_t its_offset)
        : low(low_rank), up(its_up), scale(its_scale), factor(its_factor), offset(its_offset) {}

    DEVICE uint32_t leading_bits(Word distance) const { return distance << up >> (8 * sizeof(Word) - 32); }
    DEVICE uint32_t operator()(Word rank) const {
        if constexpr (sizeof(Word) == 4) return __umulhi(rank * factor + offset, scale);
        return __umulhi(leading_bits(rank - low), scale);
    }
};

// Even in the values of floats as wide as Word. Bell-shaped data needs it: most of its ranks' range is
// taken by exponents that hardly occur.
template <class Word>
struct ValueSpread {
    using Real = std::conditional_t<sizeof(Word) == 8, double, float>;
    static constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
    static constexpr Word octave = Word{1} << (sizeof(Word) == 8 ? 52 : 23);
    static constexpr Real LEAST_WIDTH = 1e-25f,
                          GREATEST_WIDTH = 1e30f;  // beyond them the scale could overflow

    Real origin, scale;

    static DEVICE Real from_bits(Word bits) {
        if constexpr (sizeof(Word) == 8) {
            return __longlong_as_double(static_cast<long long>(bits));
        } else {
            return __uint_as_float(bits);
        }
    }

    // Negated when descending, so that it rises with the rank.
    static DEVICE Real value_of(Word rank) {
        return from_bits(rank & sign ? rank ^ sign : (sign - rank) | sign);
    }

    static DEVICE Real width_of(Word low, Word high) { return value_of(high) - value_of(low); }

    static DEVICE bool fits(const key_order &order) {
        return order.kind == KEY_FLOAT && order.width == sizeof(Word);
    }

    // Within two octaves the bits are about as even.
    static DEVICE bool suits(const key_order &order, Word low, Word high) {
        if (!fits(order) || high - low < 2 * octave) return false;
        const Real width = width_of(low, high);
        return width > LEAST_WIDTH && width < GREATEST_WIDTH;
    }

    DEVICE ValueSpread(Word low, Word high, uint32_t levels)
        : origin(value_of(low)),
          scale(__fdividef(static_cast<float>(levels) * SPREAD_MARGIN,
                           static_cast<float>(width_of(low, high)))) {}

    static DEVICE ValueSpread scaled(Word low, float scale) { return {value_of(low), scale}; }
    DEVICE ValueSpread(Real its_origin, Real its_scale) : origin(its_origin), scale(its_scale) {}

    DEVICE uint32_t level_at(Real distance) const {
        return __float2uint_rz(static_cast<float>(distance * scale));
    }
    DEVICE uint32_t operator()(Word rank) const { return level_at(value_of(rank) - origin); }
};

// Either of those, with ranks outside [low, high] taken as the nearer end.
template <class Word>
struct ClampedSpread {
    Word low, high;
    bool by_value;
    BitSpread<Word> bits;
    ValueSpread<Word> values;

    DEVICE ClampedSpread(Word low_rank, Word high_rank, uint32_t levels, bool even_in_value)
        : low(low_rank),
          high(high_rank),
          by_value(even_in_value),
          bits(low, high, levels),
          values(low, high, levels) {}

    DEVICE Word clamp(Word rank) const { return lesser(greater(rank, low), high); }
    DEVICE uint32_t operator()(Word rank) const { return by_value ? values(clamp(rank)) : bits(clamp(rank)); }
};

// Spreads every rank over 2^level_bits levels: those in [low, high] over the middle half, and the others over
// the outer quarters by the logarithm of their distance. So outliers, however far, do not squeeze the rest.
template <class Word>
struct CoreSpread {
    // A distance of at least 1 and at most 2^(8 * sizeof(Word)), as a float, spans this many bits.
    static constexpr uint32_t LOG_BITS = sizeof(Word) == 8 ? 29 : 28;

    ClampedSpread<Word> core;
    uint32_t tail_bits;

    DEVICE CoreSpread(Word low, Word high, uint32_t level_bits, bool by_value)
        : core(low, high, 1u << (level_bits - 1), by_value), tail_bits(level_bits - 2) {}

    DEVICE uint32_t operator()(Word rank) const {
        const Word distance = rank < core.low ? core.low - rank : rank - core.clamp(rank);
        const uint32_t logarithm = __float_as_uint(static_cast<float>(distance | 1)) - __float_as_uint(1.0f);
        const uint32_t tail = lesser(logarithm, (1u << LOG_BITS) - 1) >> (LOG_BITS - tail_bits);
        return (1u << tail_bits) + core(rank) + (rank < core.low ? 0 - tail : tail);
    }
};
