// Turns a key's rank into its digit: the number of splitters at or below it.
//
// The rank picks a cell, and a table gives the cell's first digit. Where a cell holds several splitters, as
// around a heavy key or a cluster, a short binary search follows. Smooth data needs none: its splitters are
// moved to the starts of their cells.
#pragma once

#include "thread/spread.cuh"

template <class Word>
struct CellSpread {
    ClampedSpread<Word> even;
    bool by_logarithm;
    uint32_t scale;

    // A float's bits rise with its logarithm.
    static DEVICE uint32_t logarithm(Word distance) {
        return __float_as_uint(static_cast<float>(distance) + 1.0f) - __float_as_uint(1.0f);
    }

    DEVICE CellSpread(Word low, Word high, uint32_t cells, uint32_t map)
        : even(low, high, cells, map == CELLS_BY_VALUE),
          by_logarithm(map == CELLS_BY_LOGARITHM),
          scale(__float2uint_rz(__fdividef(static_cast<float>(cells) * (0x1p32f * SPREAD_MARGIN),
                                           static_cast<float>(logarithm((high - low) | 1))))) {}

    DEVICE uint32_t logarithmic(Word rank) const {
        return __umulhi(logarithm(even.clamp(rank) - even.low), scale);
    }
    DEVICE uint32_t operator()(Word rank) const { return by_logarithm ? logarithmic(rank) : even(rank); }

    template <int N>
    DEVICE void operator()(uint32_t (&cells)[N], const Word (&ranks)[N]) const {
        if (!by_logarithm) return even(cells, ranks);
        UNROLL for (int i = 0; i < N; i++) cells[i] = logarithmic(ranks[i]);
    }
};

template <class Word>
struct Classifier {
    CellSpread<Word> cell_of;
    uint32_t depth, last_digit;
    const uint8_t *cells;
    const Word *splitters;  // by digit, then the greatest rank as far as the search can overshoot

    template <int N>
    DEVICE void operator()(uint32_t (&digits)[N], const Word (&ranks)[N]) const {
        cell_of(digits, ranks);
        UNROLL for (uint32_t &digit : digits) digit = cells[digit];
        if (!depth) return;
        KEEP_ROLLED for (uint32_t step = 1u << depth >> 1; step; step /= 2) {
            UNROLL for (int i = 0; i < N; i++) {
                if (ranks[i] >= splitters[digits[i] + step]) digits[i] += step;
            }
        }
        UNROLL for (uint32_t &digit : digits) digit = lesser(digit, last_digit);
    }
};
