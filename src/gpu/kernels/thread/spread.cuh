// Maps that spread the ranks in [low, high] over [0, levels) and never decrease. They choose only the speed
// of a sort: any such map gives the same answer.
#pragma once

#include "thread/basics.cuh"

// Keeps a rounded quotient from reaching `levels`.
constexpr float SPREAD_MARGIN = 0.9999f;

// Even in the ranks. `levels` is below 2^31.
template <class Word>
struct BitSpread {
    Word low;
    uint32_t up, scale;
    uint32_t factor;  // 2^up: one multiply-add then stands for the subtraction and the shift

    DEVICE BitSpread(Word low_rank, Word high_rank, uint32_t levels)
        : low(low_rank), up(8 * sizeof(Word) - bit_length(static_cast<Word>((high_rank - low_rank) | 1))) {
        factor = opaque(1u << up % 32);
        const auto top = static_cast<float>(leading_bits((high_rank - low_rank) | 1));
        scale = __float2uint_rz(__fdividef(static_cast<float>(levels) * (0x1p32f * SPREAD_MARGIN), top));
    }

    DEVICE uint32_t leading_bits(Word distance) const { return distance << up >> (8 * sizeof(Word) - 32); }
    DEVICE uint32_t operator()(Word rank) const {
        if constexpr (sizeof(Word) == 4) return __umulhi(rank * factor - low * factor, scale);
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

    Real origin, scale;

    // Negated when descending, so that it rises with the rank.
    static DEVICE Real value_of(Word rank) {
        const Word bits = rank & sign ? rank ^ sign : (sign - rank) | sign;
        if constexpr (sizeof(Word) == 8) {
            return __longlong_as_double(static_cast<long long>(bits));
        } else {
            return __uint_as_float(bits);
        }
    }

    // Within two octaves the bits are about as even. Outside these magnitudes the scale could overflow.
    static DEVICE bool suits(const key_order &order, Word low, Word high) {
        if (order.kind != KEY_FLOAT || order.width != sizeof(Word) || high - low < 2 * octave) return false;
        const Real width = value_of(high) - value_of(low);
        return width > Real{1e-25f} && width < Real{1e30f};
    }

    DEVICE ValueSpread(Word low, Word high, uint32_t levels)
        : origin(value_of(low)),
          scale(__fdividef(static_cast<float>(levels) * SPREAD_MARGIN,
                           static_cast<float>(value_of(high) - origin))) {}

    DEVICE uint32_t operator()(Word rank) const {
        return __float2uint_rz(static_cast<float>((value_of(rank) - origin) * scale));
    }
};
