// Turns a key into its digit: the number of splitters at or below it.
//
// The key picks a cell, and a table gives the cell's first digit. Where a cell holds several splitters, as
// around a heavy key or a cluster, a short binary search follows. Smooth data needs none: its splitters are
// moved to the starts of their cells.
#pragma once

#include "gpu/sort/partition/params.h"
#include "gpu/sort/tile/spread.cuh"

// Maps ordered bits to cells. The split chooses the map, and stores its constants in the level_segment for
// the pass.
template <class Bits>
struct CellSpread {
    Bits low, high;
    uint32_t map, scale, up;

    // A float's bits rise with its logarithm.
    static DEVICE uint32_t logarithm(Bits distance) {
        return __float_as_uint(static_cast<float>(distance) + 1.0f) - __float_as_uint(1.0f);
    }

    static DEVICE CellSpread over(Bits low, Bits high, uint32_t cells, cell_map map) {
        const BitSpread<Bits> bits(low, high, cells);
        uint32_t scale = bits.scale;
        if (map == CELLS_BY_VALUE)
            scale = __float_as_uint(static_cast<float>(ValueSpread<Bits>(low, high, cells).scale));
        if (map == CELLS_BY_LOGARITHM) scale = scale_for(logarithm((high - low) | 1), cells);
        return {low, high, static_cast<uint32_t>(map), scale, bits.up};
    }

    // One test of the map serves all N keys.
    template <int N>
    DEVICE void operator()(uint32_t (&cells)[N], const Bits (&ordered_keys)[N]) const {
        const auto spread_by = [&](auto cell_of) {
            UNROLL for (int i = 0; i < N; i++) {
                cells[i] = cell_of(lesser(greater(ordered_keys[i], low), high));
            }
        };
        if (map == CELLS_BY_BITS) {
            spread_by(BitSpread<Bits>::scaled(low, up, scale));
        } else if (map == CELLS_BY_VALUE) {
            spread_by(ValueSpread<Bits>::scaled(low, __uint_as_float(scale)));
        } else {
            spread_by([&](Bits ordered) { return __umulhi(logarithm(ordered - low), scale); });
        }
    }

    DEVICE uint32_t operator()(Bits ordered) const {
        uint32_t cell[1];
        (*this)(cell, {ordered});
        return cell[0];
    }
};

// The cells of a spread by value, straight from the floats, in half the instructions that the way through
// their ordered bits takes. Clamping sends NaNs to the top, so the floats are negated if NaNs sort first.
template <class Bits>
struct FloatCells {
    using Values = ValueSpread<Bits>;
    using Real = typename Values::Real;

    Values values;
    Bits turn;
    Real direction, bottom, top;

    DEVICE FloatCells(const CellSpread<Bits> &spread, const key_order &order)
        : values(Values::scaled(spread.low, __uint_as_float(spread.scale))) {
        const bool nans_lead = order.ordered_nan < order.sign;
        const Real high = Values::value_of(spread.high);
        turn = static_cast<Bits>(order.flip ^ (nans_lead ? order.sign : 0));
        direction = nans_lead ? -1 : 1;
        bottom = nans_lead ? -high : values.origin;
        top = nans_lead ? -values.origin : high;
    }

    DEVICE uint32_t operator()(Bits key) const {
        const Real within = -at_most(-at_most(Values::from_bits(key ^ turn), top), -bottom);
        return values.value_at(within * direction - values.origin);
    }
};

template <class Bits>
struct Classifier {
    CellSpread<Bits> cell_of;
    uint32_t depth, last_digit;
    const uint8_t *cells;
    const Bits *splitters;  // by digit, padded with all ones as far as a search can overshoot

    template <int N>
    DEVICE void operator()(uint32_t (&digits)[N], const Bits (&ordered_keys)[N]) const {
        cell_of(digits, ordered_keys);
        UNROLL for (uint32_t &digit : digits) digit = cells[digit];
        if (!depth) return;
        KEEP_ROLLED for (uint32_t step = 1u << depth >> 1; step; step /= 2) {
            UNROLL for (int i = 0; i < N; i++) {
                if (ordered_keys[i] >= splitters[digits[i] + step]) digits[i] += step;
            }
        }
        UNROLL for (uint32_t &digit : digits) digit = lesser(digit, last_digit);
    }
};
