// Turns a key into its digit of the wide level, in two steps that never decrease.
//
// A formula gives the key a place. The top bits of the place name a cell, and a table says which share of the
// digits each cell has. Within a cell the digits are even in the place. So the table is the keys' cumulative
// distribution, drawn in straight pieces, and the formula only has to keep any one cell from holding too much
// of it.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/device/warp.cuh"
#include "gpu/sort/tile/spread.cuh"
#include "gpu/sort/wide/params.h"

// The first cell is for NaNs alone, and has the first digit or the last to itself.
constexpr uint32_t NAN_PLACE = 0;

// The bits of the float 1 + d rise evenly with d up to 1, and by equal steps for each doubling beyond. This
// is how far they lie above those of 1.
DEVICE uint32_t compress(float distance) { return __float_as_uint(1.0f + distance) - __float_as_uint(1.0f); }

template <class Bits, bool IsFloat>
struct PlaceOf {
    using Values = ValueSpread<Bits>;
    using Real = std::conditional_t<IsFloat, typename Values::Real, float>;

    Bits flip, centre;
    Real scale;
    float least, most;
    uint32_t middle, factor;

    // `keep` is applied to each word of the map.
    template <class Keep>
    DEVICE PlaceOf(const key_map &map, const key_order &order, Keep keep)
        : flip(order.flip),
          centre(keep(static_cast<Bits>(map.centre))),
          least(__uint_as_float(keep(__float_as_uint(map.least)))),
          most(__uint_as_float(keep(__float_as_uint(map.most)))),
          middle(keep(map.middle)),
          factor(keep(map.factor)) {
        using ScaleBits = std::conditional_t<sizeof(Real) == 8, uint64_t, uint32_t>;
        scale = ValueSpread<ScaleBits>::from_bits(keep(static_cast<ScaleBits>(map.scale)));
    }

    DEVICE uint32_t place_at(float magnitude, bool is_below) const {
        return middle + compress(magnitude) * (is_below ? 0 - factor : factor);
    }
    DEVICE uint32_t place_at(float distance) const { return place_at(fabsf(distance), distance < 0); }

    DEVICE uint32_t operator()(Bits key) const {
        if constexpr (IsFloat) {
            const auto distance =
                static_cast<float>((Values::from_bits(key) - Values::from_bits(centre)) * scale);
            const uint32_t place = opaque(place_at(fmaxf(at_most(distance, most), least)));
            return isnan(distance) ? NAN_PLACE : place;
        } else {
            const Bits ordered = key ^ flip;
            const bool is_below = ordered < centre;
            return place_at(fminf(static_cast<float>(is_below ? centre - ordered : ordered - centre) * scale,
                                  is_below ? -least : most),
                            is_below);
        }
    }

    // Whether neighbouring integers near the centre lie in different cells.
    DEVICE bool resolves_integers() const {
        return !IsFloat && (scale >= 1 || place_at(static_cast<float>(scale)) - middle >= 1u << CELL_SHIFT);
    }
};

// Calls body(place_of). The whole warp calls this with the same map, which then takes no registers of its
// own.
template <class Bits, class Body>
DEVICE void with_places(const key_map &map, const key_order &order, Body body) {
    const auto keep = [](auto word) { return uniform(word); };
    order.kind == KEY_FLOAT ? body(PlaceOf<Bits, true>(map, order, keep))
                            : body(PlaceOf<Bits, false>(map, order, keep));
}

// The same for a single key, by any thread.
template <class Bits>
DEVICE uint32_t place_of(Bits key, const key_map &map, const key_order &order) {
    const auto keep = [](auto word) { return word; };
    return order.kind == KEY_FLOAT ? PlaceOf<Bits, true>(map, order, keep)(key)
                                   : PlaceOf<Bits, false>(map, order, keep)(key);
}

// A key that has these ordered bits.
template <class Bits>
DEVICE Bits key_with(Bits ordered, const key_order &order) {
    const auto sign = static_cast<Bits>(order.sign);
    const Bits directed = order.kind != KEY_FLOAT ? ordered
                          : ordered & sign        ? ordered ^ sign
                                                  : (sign - ordered) | sign;
    return directed ^ static_cast<Bits>(order.flip);
}

struct CellDigits {
    static constexpr uint32_t WIDTH_BITS = CELL_WIDTH_BITS, WIDTH_MASK = (1u << WIDTH_BITS) - 1;

    const uint32_t *entries;
    uint32_t shift;

    static DEVICE uint32_t shift_for(uint32_t digits) { return 32 - bit_length(digits); }

    // A cell that would be wider gets fewer digits than its share, and the rest stay empty.
    static DEVICE uint32_t entry(uint32_t first, uint32_t end) {
        return first << WIDTH_BITS | lesser(end - first, WIDTH_MASK);
    }

    // The entry is added whole, so its low bits add the cell's width once more. The cell's last place thus
    // reaches the start of the next cell.
    DEVICE uint32_t operator()(uint32_t place) const {
        const uint32_t own = entries[place >> CELL_SHIFT];
        return (own + (own & WIDTH_MASK) * (place >> (CELL_SHIFT - WIDTH_BITS) & WIDTH_MASK)) >> shift;
    }
};
