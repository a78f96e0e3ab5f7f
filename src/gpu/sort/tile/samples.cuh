// Records what a later merge needs to know of a tile. Both functions follow sort_segment().
#pragma once

#include "gpu/sort/tile/sort_tile.cuh"

template <class Bits>
DEVICE void take_samples(const rows_params &params, uint32_t row, uint32_t tile, const SingleShape &shape) {
    const tile_samples &samples = params.samples;
    Bits *const ordered_keys = static_cast<Bits *>(samples.ordered_keys) + size_t{row} * samples.row_stride +
                               tile * samples.per_tile;
    KEEP_ROLLED for (uint32_t i = threadIdx.x; (i + 1) * samples.stride <= shape.length; i += blockDim.x)
        ordered_keys[i] = sorted_key_at<Bits>(params.tile, shape, (i + 1) * samples.stride - 1);
}

// If the tile's ordered bits span fewer than KEY_RING values, counts its keys by their low bits. Otherwise
// its counts are left unwritten. Passes barriers.
template <class Bits>
DEVICE void count_narrow_tile(const rows_params &params, uint32_t tile, const SingleShape &shape) {
    static_assert(KEY_RING * sizeof(uint32_t) <= SCAN_STORAGE_SIZE, "the counters take its place");
    const auto ordered_at = [&](uint32_t place) { return sorted_key_at<Bits>(params.tile, shape, place); };
    if (ordered_at(shape.length - 1) - ordered_at(0) >= KEY_RING) return;
    uint32_t *const counters = shared_at<uint32_t>(params.tile.shared.scan_storage);
    KEEP_ROLLED for (uint32_t i = threadIdx.x; i < KEY_RING; i += blockDim.x) counters[i] = 0;
    __syncthreads();
    KEEP_ROLLED for (uint32_t first = threadIdx.x; first < shape.length; first += ITEM_GROUP * blockDim.x) {
        uint32_t entries[ITEM_GROUP];
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) entries[i] =
            ordered_at(lesser(first + i * blockDim.x, shape.length - 1)) % KEY_RING;
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            if (first + i * blockDim.x < shape.length) atomicAdd(&counters[entries[i]], 1u);
        }
    }
    __syncthreads();
    KEEP_ROLLED for (uint32_t i = threadIdx.x; i < KEY_RING; i += blockDim.x)
        params.samples.counts[size_t{tile} * KEY_RING + i] = static_cast<uint16_t>(counters[i]);
}
