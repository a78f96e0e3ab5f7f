// Sorts a split's sample, which the threads hold striped. Each form returns a function from a place in order
// to the rank there.
#pragma once

#include "block/finish.cuh"

// This code runs once, so its time is that of fetching it: the short maps come first where they serve.
DEVICE void bin_samples(Words &bins, const Words &ranks, const key_order &order,
                        const KeyRange<uint32_t> &range) {
    const auto spread_by = [&](auto bin_of) {
        UNROLL for (int i = 0; i < FINISH_ITEMS; i++) bins[i] = bin_of(ranks[i]);
    };
    const LevelMap map = first_map(order, range);
    if (map == LevelMap::BITS) {
        spread_by(BitSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
    } else if (map == LevelMap::VALUES) {
        spread_by(ValueSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
    } else {
        spread_by(CoreSpread<uint32_t>(range.core.low, range.core.high, top_bit(CountingSort::bin_count()),
                                       map == LevelMap::CORE_VALUES));
    }
}

// Ranks of 32 bits are their own words. Where they crowd, a network sorts so few as fast as radix passes.
DEVICE auto sort_samples(const split_params &params, Words &keys, const SingleShape &shape) {
    const WordTile tile{shared_at<uint32_t>(params.shared.words)};
    const CountingSort counting{tile, tile.items, shared_at<uint32_t>(params.shared.exchange), shape.length};
    Ranker<uint32_t>{params.order}(keys);
    KeyRangeBuilder<uint32_t> own;
    for_held_items(shape, [&](StripedItem item) { own.add(keys[item.number]); });
    counting.clear();
    const KeyRange<uint32_t> range = over_block(own.finish(true), counting.exchange);
    Words bins;
    bin_samples(bins, keys, params.order, range);
    const auto own_bin = [](uint32_t bin) { return bin; };
    const uint32_t fullest = counting.count(bins, own_bin);
    if (fullest <= CROWD / 2) {
        counting.place<true>(keys, bins, own_bin);
        counting.sort_windows(rounds_for_bin(fullest));
    } else {
        for_held_items(shape, [&](StripedItem item) { tile[item.slot()] = keys[item.number]; });
        __syncwarp();
        sort_tile_by_network(tile, shape.length, shape.length);
    }
    return [tile](uint32_t place) { return tile[place]; };
}

DEVICE auto sort_samples(const split_params &params, uint64_t (&keys)[FINISH_ITEMS],
                         const SingleShape &shape) {
    uint64_t *const staged = shared_at<uint64_t>(params.shared.samples);
    const PositionSort<uint64_t, SingleShape> sort{params.order,
                                                   shape,
                                                   staged,
                                                   WordTile{shared_at<uint32_t>(params.shared.words)},
                                                   shared_at<uint32_t>(params.shared.exchange),
                                                   *shared_at<SortNotes<uint64_t>>(params.shared.notes)};
    const KeyRange<uint64_t> range = over_block(
        sort.warp_has_items() ? stage_keys(staged, keys, params.order, shape) : KeyRange<uint64_t>{},
        sort.exchange);
    range.differing ? sort_positions(sort, range, false) : sort.keep_order();
    __syncthreads();
    return [sort](uint32_t place) {
        return Ranker<uint64_t>{sort.order}(sort.keys[sort.origin(sort.tile[place], 0)]);
    };
}
