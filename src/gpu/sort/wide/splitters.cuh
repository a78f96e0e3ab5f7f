// The wide level's digits for keys that no map spreads evenly. Each splitter has a digit to itself, since it
// may be a heavy key, and the keys between two splitters have another.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/device/search.cuh"
#include "gpu/sort/wide/params.h"

// The tree is padded with all ones, which also stand in its node 0.
template <class Bits>
struct SplitterDigits {
    uint32_t depth;

    static DEVICE bool is_constant(uint32_t digit) { return digit % 2; }

    // `tree` is an offset in shared memory.
    template <int N>
    DEVICE void operator()(uint32_t (&digits)[N], uint32_t tree, const Bits (&ordered_keys)[N]) const {
        search_tree(digits, tree, depth, ordered_keys);
        UNROLL for (int i = 0; i < N; i++) {
            // The next splitter is the last one at which the search turned left.
            const uint32_t leaf = (digits[i] - tree) / uint32_t{sizeof(Bits)};
            const Bits next = shared_at<Bits>(tree)[(leaf + 1) >> bit_length(leaf ^ (leaf + 1))];
            digits[i] = 2 * leaf - (2u << depth) + (next == ordered_keys[i]);
        }
    }
};

template <class Bits>
DEVICE Bits *splitters_of(const wide_level &level, uint32_t row) {
    return static_cast<Bits *>(level.splitters) + (size_t{row} << level.depth);
}

// Follows split.cu, whose survey has then copied the items.
DEVICE bool is_sorted_already(const wide_level &level) { return !(level.survey->flags & SURVEY_UNSORTED); }
