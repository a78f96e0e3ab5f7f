// What an on-chip sort learns about a tile's ranks before it maps them to levels.
#pragma once

#include "block/collectives.cuh"

template <class Word>
struct KeyRange {
    Bounds<Word> all;
    Bounds<Word> core;   // leaves out a few in a hundred at each end, and so any rare outliers
    Word differing = 0;  // the bits that are not the same in all ranks

    DEVICE uint32_t constant_low_bits() const { return trailing_zeros(differing); }

    DEVICE KeyRange over_warp() const {
        const Bounds<Word> bounds = all.over_warp();
        return {bounds, core.over_warp(),
                warp_or(all.low <= all.high ? differing | (all.low ^ bounds.low) : Word{0})};
    }
};

// Collects one thread's ranks.
template <class Word>
struct KeyRangeBuilder {
    Bounds<Word> bounds;
    Word ones = 0, zeros = 0;

    DEVICE void add(Word rank) {
        bounds.add(rank);
        ones |= rank;
        zeros |= ~rank;
    }

    // A warp's core is the range that every group of four lanes covers. The whole warp calls this.
    DEVICE Bounds<Word> core() const {
        Bounds<Word> group = bounds;
        UNROLL for (uint32_t mask = 1; mask < 4; mask *= 2) {
            group.low = lesser(group.low, shuffle_xor(group.low, mask));
            group.high = greater(group.high, shuffle_xor(group.high, mask));
        }
        return {warp_max(group.low), warp_min(group.high)};
    }

    DEVICE KeyRange<Word> finish(bool with_core) const {
        return {bounds, with_core ? core() : Bounds<Word>{}, ones & zeros};
    }
};
