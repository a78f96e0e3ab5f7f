// A key's bits, its rank (see key_order.h), and the half-width form in which it may travel.
#pragma once

#include "thread/column.cuh"

// ordered_bits without a branch. A bool is a float whose only numbers are zero and NaN.
template <class Word>
struct Ranker {
    Word flip, sign, magnitude_mask, infinity, ordered_nan;
    bool integer;

    DEVICE explicit Ranker(const key_order &order)
        : flip(order.flip),
          sign(order.kind == KEY_FLOAT ? order.sign : 0),
          magnitude_mask(order.kind == KEY_INTEGER ? 0 : sign - 1),
          infinity(order.kind == KEY_FLOAT ? order.infinity : 0),
          ordered_nan(order.kind == KEY_FLOAT ? order.ordered_nan : order.flip ^ 1),
          integer(order.kind == KEY_INTEGER) {}

    DEVICE bool is_nan(Word bits) const { return (bits & magnitude_mask) > infinity; }

    DEVICE Word operator()(Word bits) const {
        const Word directed = bits ^ flip;
        const Word rank = directed & sign ? 2 * sign - directed : sign + directed;
        return is_nan(bits) ? ordered_nan : rank;
    }

    // Floats of one sign are ordered like integers. If [low, high] holds only such ranks, this becomes a
    // ranker of integers, and returns by how much its ranks then fall short.
    DEVICE Word simplify_within(Word low, Word high) {
        if (integer || !sign || (low <= sign && high >= sign) || low == ordered_nan || high == ordered_nan)
            return 0;
        integer = true;
        flip ^= high < sign ? 2 * sign - 1 : sign;
        return high < sign;
    }

    // Tied floats are told apart only if one of them is a NaN or a negative zero.
    template <int N>
    DEVICE bool shows_ties(const Word (&floats)[N]) const {
        Word largest = 0, nearest_negative_zero = ~Word{0};
        UNROLL for (const Word key : floats) {
            largest = greater<Word>(largest, key & magnitude_mask);
            nearest_negative_zero = lesser<Word>(nearest_negative_zero, key - sign);
        }
        return is_nan(largest) || !nearest_negative_zero;
    }

    // Calls body(rank_of), where rank_of takes a single instruction for integers.
    template <class Body>
    DEVICE void with_rank_function(Body body) const {
        integer ? body([&](Word bits) { return bits ^ flip; }) : body(*this);
    }

    // In place. Both forms are live at once, so N should be small.
    template <int N>
    DEVICE void operator()(Word (&keys)[N]) const {
        with_rank_function([&](auto rank_of) { UNROLL for (Word &key : keys) key = rank_of(key); });
    }
};

// False for the ranks of infinities and NaNs, and for the unused ones around them.
template <class Word>
DEVICE bool is_finite(const key_order &order, Word rank) {
    const auto lowest = static_cast<Word>(order.sign - order.infinity + 1);
    return order.kind != KEY_FLOAT || rank - lowest < static_cast<Word>(2 * order.infinity - 1);
}

// A rank that can be turned back into the key, for sorts that keep nothing else. It refines the order of
// ranks: zeros and NaNs with differing bits no longer tie.
template <class Word>
struct ReversibleRanker {
    Word flip, sign, all, rotation;

    DEVICE explicit ReversibleRanker(const key_order &order)
        : flip(order.flip), sign(0), all(2 * order.sign - 1), rotation(0) {
        if (order.kind == KEY_BOOL && order.flip) flip = all;
        if (order.kind != KEY_FLOAT) return;
        // In sign-magnitude order the NaNs lie at both ends. A rotation joins them at one.
        const Word nans_of_one_sign = order.sign - 1 - order.infinity;
        sign = order.sign;
        rotation = order.ordered_nan > order.sign ? 0 - nans_of_one_sign : nans_of_one_sign;
    }

    DEVICE Word key_of(Word rank) const {
        const Word turned = (rank - rotation) & all;
        return turned ^ (~turned & sign ? all : sign) ^ flip;
    }

    // In place; integers take one instruction each.
    template <int N>
    DEVICE void to_ranks(Word (&keys)[N]) const {
        UNROLL for (Word &key : keys) key ^= flip;
        if (!sign) return;
        UNROLL for (Word &key : keys) key = ((key ^ (key & sign ? all : sign)) + rotation) & all;
    }

    template <int N>
    DEVICE void to_keys(Word (&ranks)[N]) const {
        if (sign) {
            UNROLL for (Word &rank : ranks) rank = key_of(rank);
        } else {
            UNROLL for (Word &rank : ranks) rank ^= flip;
        }
    }
};

// Keys travel in half their width where the survey found that they all lie near the first one, or all share
// its low half: bits = base + (stored << shift).
template <class Word>
struct Packing {
    static constexpr uint32_t half_bits = 4 * sizeof(Word);
    static constexpr Word low_half = (Word{1} << half_bits) - 1;

    Word base = 0;
    uint32_t shift = 0;
    bool packed = false;

    static DEVICE Word range_base(Word first_key) { return first_key - (low_half + 1) / 2; }

    DEVICE Packing(const survey_result *survey, bool packable) {
        if (!survey || !packable) return;
        const auto first_key = static_cast<Word>(survey->first_key);
        if (!(survey->flags & SURVEY_WIDE_RANGE)) {
            base = range_base(first_key);
            packed = true;
        } else if (!(survey->flags & SURVEY_LOW_BITS)) {
            base = first_key & low_half;
            shift = half_bits;
            packed = true;
        }
    }

    DEVICE column narrowed(column keys) const {
        if (packed) keys.width = keys.start_width = sizeof(Word) / 2;
        return keys;
    }

    DEVICE Word pack(Word bits) const { return (bits - base) >> shift; }

    template <class Stored>
    DEVICE Word unpack(Stored stored) const {
        return sizeof(Stored) == sizeof(Word) / 2 ? base + Word{stored} * (Word{1} << shift) : stored;
    }
};
