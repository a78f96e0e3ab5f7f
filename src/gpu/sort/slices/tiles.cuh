// The tiles of a row, and their samples.
#pragma once

#include "gpu/device/columns.cuh"
#include "gpu/sort/slices/params.h"

template <class Bits, class Body>
DEVICE void with_stored_key(const tile_params &params, Body body) {
    with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(params.order.width, body);
}

DEVICE uint32_t length_of_tile(const slice_params &params, uint32_t tile) {
    return lesser(params.tile_length, params.length - tile * params.tile_length);
}

// Samples are evenly spaced, from a start that differs between tiles. The errors of the tiles then mostly
// cancel, whether their keys are alike or not.
DEVICE uint32_t sampled_position(const slice_params &params, uint32_t tile, uint32_t sample) {
    constexpr uint32_t FRACTION_BITS = 8, GOLDEN_RATIO = 0x9e3779b9;
    const uint32_t fraction = tile * GOLDEN_RATIO >> (32 - FRACTION_BITS);
    return (sample << FRACTION_BITS | fraction) * length_of_tile(params, tile) >>
           (FRACTION_BITS + params.sample_bits);
}

// The tile of a block of the first launch.
struct OwnTile {
    const slice_params &params;
    uint32_t row = blockIdx.x / params.tiles, number = blockIdx.x - row * params.tiles;

    DEVICE uint32_t start() const { return number * params.tile_length; }
    DEVICE uint32_t length() const { return length_of_tile(params, number); }

    // ordered_at(place) returns the ordered bits at a place of the sorted tile.
    template <class OrderedAt>
    DEVICE void publish_samples(OrderedAt ordered_at) const {
        auto *const own = static_cast<decltype(ordered_at(0)) *>(params.samples) +
                          (size_t{row} << params.sample_bits) * params.tiles + number;
        KEEP_ROLLED for (uint32_t sample = threadIdx.x; sample < 1u << params.sample_bits;
                         sample += blockDim.x) {
            own[sample * params.tiles] = ordered_at(sampled_position(params, number, sample));
        }
    }
};
