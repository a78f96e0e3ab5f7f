// Turns a key's rank into its digit: the number of splitters at or below it.
//
// The rank picks a cell, and a table gives the cell's first digit. Where a cell holds several splitters, as
// around a heavy key or a cluster, a short binary search follows. Smooth data needs none: its splitters are
// moved to the starts of their cells.
#pragma once

#include "thread/spread.cuh"

template <class Word>
struct Classifier {
    ClampedSpread<Word> cell_of;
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
