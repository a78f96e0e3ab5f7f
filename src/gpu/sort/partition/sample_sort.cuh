// Sorts a split's sample, which lies in shared memory.
#pragma once

#include "gpu/sort/partition/params.h"
#include "gpu/sort/tile/sort_tile.cuh"

// Returns a function from a place in order to the ordered bits there.
DEVICE auto sort_samples(const split_params &params, uint32_t *samples, const SingleShape &shape) {
    Packed words = {};
    for_held_items(shape, [&](StripedItem item) {
        words[item.number] = OrderedBits<uint32_t>{params.order}(*item.in(samples));
    });
    __syncthreads();
    const PackedTile tile{shared_at<uint32_t>(params.shared.packed)};
    sort_words(words, {tile, samples, shared_at<uint32_t>(params.shared.scan_storage), shape.length});
    return [tile](uint32_t place) { return tile[place]; };
}

template <class Bits>
DEVICE auto sort_samples(const split_params &params, Bits *samples, const SingleShape &shape) {
    Bits keys[ITEMS_PER_THREAD] = {};
    for_held_items(shape, [&](StripedItem item) { keys[item.number] = *item.in(samples); });
    const PackedSort<Bits, SingleShape> sort{params.order,
                                             shape,
                                             samples,
                                             PackedTile{shared_at<uint32_t>(params.shared.packed)},
                                             shared_at<uint32_t>(params.shared.scan_storage),
                                             *shared_at<SortNotes<Bits>>(params.shared.notes)};
    const KeyRange<Bits> range =
        over_block(sort.warp_has_items() ? stage_keys(samples, keys, params.order, shape) : KeyRange<Bits>{},
                   sort.scan_storage);
    range.differing ? sort_packed(sort, range, false) : sort.keep_order();
    __syncthreads();
    return [sort](uint32_t place) {
        return OrderedBits<Bits>{sort.order}(sort.keys[sort.origin(sort.tile[place], 0)]);
    };
}
