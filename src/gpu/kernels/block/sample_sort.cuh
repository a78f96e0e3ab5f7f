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

// Its core leaves out infinities and NaNs, however many they are.
DEVICE KeyRange<uint32_t> range_of_samples(const Words &ranks, const key_order &order,
                                           const SingleShape &shape) {
    KeyRange<uint32_t> range;
    KeyRangeBuilder<uint32_t> finite;
    for_held_items(shape, [&](StripedItem item) {
        range.all.add(ranks[item.number]);
        if (is_finite(order, ranks[item.number])) finite.add(ranks[item.number]);
    });
    range.core = finite.core();
    return range;
}

// Ranks of 32 bits are their own words. Where they crowd, a network sorts so few as fast as radix passes.
DEVICE auto sort_samples(const split_params &params, Words &keys, const SingleShape &shape) {
    const WordTile tile{shared_at<uint32_t>(params.shared.words)};
    const CountingSort counting{tile, tile.items, shared_at<uint32_t>(params.shared.exchange), shape.length};
    Ranker<uint32_t>{params.order}(keys);
    counting.clear();
    const KeyRange<uint32_t> range =
        over_block(range_of_samples(keys, params.order, shape), counting.exchange);
    Words bins;
    bin_samples(bins, keys, params.order, range);
    const auto own_bin = [](uint32_t bin) { return bin; };
    constexpr uint32_t MOST = CROWD / 2;
    uint32_t fullest;
    bool are_mixed = false;
    KEEP_ROLLED for (bool is_first = true;; is_first = false) {
        fullest = counting.count(bins, own_bin);
        if (!is_first || fullest <= MOST) break;
        const Crowds crowds = judge_crowds(counting, sampled_word(keys), sampled_word(bins), MOST);
        are_mixed = crowds.are_mixed;
        if (are_mixed) break;
        const RepeatBins with_repeats{over_block(crowds.own_repeats, counting.exchange)};
        UNROLL for (int i = 0; i < FINISH_ITEMS; i++) bins[i] = with_repeats(keys[i], bins[i]);
        counting.clear();
        __syncthreads();
    }
    bool is_sorted = false;
    if (are_mixed) {
        stage_unsorted(keys, counting);
    } else {
        counting.place<true>(keys, bins, own_bin);
        is_sorted = counting.sort_windows(rounds_for_bin(lesser(fullest, CROWD))) || fullest <= CROWD;
    }
    if (!is_sorted) sort_tile_by_network(tile, shape.length, shape.length);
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
