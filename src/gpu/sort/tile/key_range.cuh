// What an on-chip sort learns about a tile's ordered bits before it maps them to coarse keys.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/sort/tile/params.h"

// How far ordered bits lie above the lowest, not counting the values whose low half lies outside the range of
// all low halves. A 64-bit key is often two fields, such as a group's number above a float, and then those
// gaps are most of its range.
template <class Bits>
struct Distance {
    Bits low;
    uint32_t gap;  // between the values with one high half and those with the next

    DEVICE Bits operator()(Bits ordered) const {
        if constexpr (sizeof(Bits) == 4) return ordered - low;
        const auto steps = static_cast<uint32_t>((uint64_t{ordered} >> 32) - (uint64_t{low} >> 32));
        return ordered - low - Bits{steps} * gap;
    }
};

template <class Bits>
struct KeyRange {
    Bounds<Bits> all;
    Bits differing = 0;           // the bits that are not the same in all keys
    Bounds<uint32_t> low_halves;  // of 64-bit keys

    DEVICE uint32_t constant_low_bits() const { return trailing_zeros(differing); }

    // Distances keep the constant low bits at zero.
    DEVICE Distance<Bits> distance() const {
        const auto low_differing = static_cast<uint32_t>(differing);
        return {all.low, 0 - (low_halves.high - low_halves.low + (low_differing & (0 - low_differing)))};
    }

    DEVICE Bits greatest_distance() const { return distance()(all.high); }

    DEVICE KeyRange over_warp() const {
        const Bounds<Bits> bounds = all.over_warp();
        return {bounds, warp_or(all.low <= all.high ? differing | (all.low ^ bounds.low) : Bits{0}),
                sizeof(Bits) == 8 ? low_halves.over_warp() : low_halves};
    }
};

// Collects one thread's ordered bits.
template <class Bits>
struct KeyRangeBuilder {
    Bounds<Bits> bounds;
    Bounds<uint32_t> low_halves;
    BitsSeen<Bits> bits;

    DEVICE void add(Bits ordered) {
        bounds.add(ordered);
        if (sizeof(Bits) == 8) low_halves.add(static_cast<uint32_t>(ordered));
        bits.add(ordered);
    }

    DEVICE KeyRange<Bits> finish() const { return {bounds, bits.differing(), low_halves}; }
};
