// What an on-chip sort learns about a tile's ranks before it maps them to levels.
#pragma once

#include "block/collectives.cuh"

// How far a rank lies above the lowest, not counting the ranks that no low half reaches. A 64-bit key is
// often two fields, such as a group's number above a float, and then those gaps are most of its range.
template <class Word>
struct Distance {
    Word low;
    uint32_t gap;  // between one high half's ranks and the next's

    DEVICE Word operator()(Word rank) const {
        if constexpr (sizeof(Word) == 4) return rank - low;
        const auto steps = static_cast<uint32_t>((uint64_t{rank} >> 32) - (uint64_t{low} >> 32));
        return rank - low - Word{steps} * gap;
    }
};

template <class Word>
struct KeyRange {
    Bounds<Word> all;
    Bounds<Word> core;            // leaves out a few in a hundred at each end, and so any rare outliers
    Word differing = 0;           // the bits that are not the same in all ranks
    Bounds<uint32_t> low_halves;  // of 64-bit ranks

    DEVICE uint32_t constant_low_bits() const { return trailing_zeros(differing); }

    // Distances keep the constant low bits at zero.
    DEVICE Distance<Word> distance() const {
        const auto low_differing = static_cast<uint32_t>(differing);
        return {all.low, 0 - (low_halves.high - low_halves.low + (low_differing & (0 - low_differing)))};
    }

    DEVICE Word greatest_distance() const { return distance()(all.high); }

    DEVICE KeyRange over_warp() const {
        const Bounds<Word> bounds = all.over_warp();
        return {bounds, core.over_warp(),
                warp_or(all.low <= all.high ? differing | (all.low ^ bounds.low) : Word{0}),
                sizeof(Word) == 8 ? low_halves.over_warp() : low_halves};
    }
};

// Collects one thread's ranks.
template <class Word>
struct KeyRangeBuilder {
    Bounds<Word> bounds;
    Bounds<uint32_t> low_halves;
    BitsSeen<Word> bits;

    DEVICE void add(Word rank) {
        bounds.add(rank);
        if (sizeof(Word) == 8) low_halves.add(static_cast<uint32_t>(rank));
        bits.add(rank);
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
        return {bounds, with_core ? core() : Bounds<Word>{}, bits.differing(), low_halves};
    }
};
