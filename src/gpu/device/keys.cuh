// A key's bits, and its ordered bits (see key_order.h).
#pragma once

#include "gpu/device/columns.cuh"

// Computes ordered_bits() without a branch. A bool is treated as a float that is either zero or NaN.
template <class Bits>
struct OrderedBits {
    Bits flip, sign, magnitude_mask, infinity, ordered_nan;
    bool integer;

    DEVICE explicit OrderedBits(const key_order &order)
        : flip(order.flip),
          sign(order.kind == KEY_FLOAT ? order.sign : 0),
          magnitude_mask(order.kind == KEY_INTEGER ? 0 : sign - 1),
          infinity(order.kind == KEY_FLOAT ? order.infinity : 0),
          ordered_nan(order.kind == KEY_FLOAT ? order.ordered_nan : order.flip ^ 1),
          integer(order.kind == KEY_INTEGER) {}

    DEVICE bool is_nan(Bits bits) const { return (bits & magnitude_mask) > infinity; }

    DEVICE Bits operator()(Bits bits) const {
        const Bits directed = bits ^ flip;
        const Bits ordered = directed & sign ? 2 * sign - directed : sign + directed;
        return is_nan(bits) ? ordered_nan : ordered;
    }

    // Floats of one sign are ordered like integers. If the ordered bits in [low, high] all belong to such
    // floats, switches to the cheaper form for integers. Returns how much too low its results then are: 0 or
    // 1.
    DEVICE Bits simplify_within(Bits low, Bits high) {
        if (integer || !sign || (low <= sign && high >= sign) || low == ordered_nan || high == ordered_nan)
            return 0;
        integer = true;
        flip ^= high < sign ? 2 * sign - 1 : sign;
        return high < sign;
    }

    // Whether any of the floats is a NaN or a negative zero. Only those can tie with a key of other bits.
    template <int N>
    DEVICE bool shows_ties(const Bits (&floats)[N]) const {
        Bits largest = 0, nearest_negative_zero = ~Bits{0};
        UNROLL for (const Bits key : floats) {
            largest = greater<Bits>(largest, key & magnitude_mask);
            nearest_negative_zero = lesser<Bits>(nearest_negative_zero, key - sign);
        }
        return is_nan(largest) || !nearest_negative_zero;
    }

    // Calls body(to_ordered), where to_ordered takes a single instruction for integers.
    template <class Body>
    DEVICE void with_fastest_form(Body body) const {
        integer ? body([&](Bits bits) { return bits ^ flip; }) : body(*this);
    }

    // In place. Both forms are live at once, so N should be small.
    template <int N>
    DEVICE void operator()(Bits (&keys)[N]) const {
        with_fastest_form([&](auto to_ordered) { UNROLL for (Bits &key : keys) key = to_ordered(key); });
    }
};

// Reverses the order of negative floats, so that all ascend as signed integers. It is its own inverse.
template <class Bits>
DEVICE Bits mirror_negative(Bits bits) {
    return bits >> (8 * sizeof(Bits) - 1) ? bits ^ ~Bits{0} >> 1 : bits;
}

// False for the ordered bits of infinities and NaNs, and for the unused values around them.
template <class Bits>
DEVICE bool is_finite(const key_order &order, Bits ordered) {
    const auto lowest = static_cast<Bits>(order.sign - order.infinity + 1);
    return order.kind != KEY_FLOAT || ordered - lowest < static_cast<Bits>(2 * order.infinity - 1);
}

// Ordered bits that can be turned back into the key, for sorts that keep nothing else. The order is finer
// than that of OrderedBits: zeros and NaNs with differing bits no longer tie.
template <class Bits>
struct ReversibleBits {
    Bits flip, sign, all, rotation;

    DEVICE explicit ReversibleBits(const key_order &order)
        : flip(order.flip), sign(0), all(2 * order.sign - 1), rotation(0) {
        if (order.kind == KEY_BOOL && order.flip) flip = all;
        if (order.kind != KEY_FLOAT) return;
        // In sign-magnitude order the NaNs lie at both ends. A rotation joins them at one.
        const Bits nans_of_one_sign = order.sign - 1 - order.infinity;
        sign = order.sign;
        rotation = order.ordered_nan > order.sign ? 0 - nans_of_one_sign : nans_of_one_sign;
    }

    DEVICE Bits key_of(Bits ordered) const {
        const Bits turned = (ordered - rotation) & all;
        return turned ^ (~turned & sign ? all : sign) ^ flip;
    }

    // In place; integers take one instruction each.
    template <int N>
    DEVICE void to_ordered(Bits (&keys)[N]) const {
        UNROLL for (Bits &key : keys) key ^= flip;
        if (!sign) return;
        UNROLL for (Bits &key : keys) key = ((key ^ (key & sign ? all : sign)) + rotation) & all;
    }

    template <int N>
    DEVICE void to_keys(Bits (&ordered_keys)[N]) const {
        if (sign) {
            UNROLL for (Bits &ordered : ordered_keys) ordered = key_of(ordered);
        } else {
            UNROLL for (Bits &ordered : ordered_keys) ordered ^= flip;
        }
    }
};
