// Maps a tile's keys to words.
#pragma once

#include "block/positions/tile.cuh"

// The words of slots beyond the tile are arbitrary.
template <class Word, class Shape, class LevelOf>
DEVICE void make_words(const PositionSort<Word, Shape> &sort, Words &words, const Ranker<Word> &ranker,
                       LevelOf level_of) {
    constexpr int N = FINISH_ITEMS;
    const uint32_t first_slot = striped_slot<N>(0), per_level = opaque(1u << sort.shape.position_bits);
    UNROLL for (uint32_t &word : words) word = 0;
    const auto key_at = [&](int item) { return (sort.keys + first_slot)[item * WARP_THREADS]; };
    const auto set = [&](int item, Word rank) {
        const uint32_t slot = first_slot + item * WARP_THREADS;
        words[item] = level_of(rank) * per_level + (Shape::single ? slot : slot & sort.position_mask());
    };
    if constexpr (Shape::single) {
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
            if (warp_first_slot<N>() + first * WARP_THREADS >= sort.shape.length) return;
            Word ranks[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) ranks[i] = key_at(first + i);
            ranker(ranks);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) set(first + i, ranks[i]);
        }
    } else {
        ranker.with_rank_function([&](auto rank_of) {
            sort.shape.for_twin_stripes([&](int item, int twin) {
                set(item, rank_of(key_at(item)));
                set(twin, rank_of(key_at(twin)));
            });
        });
    }
}

// The maps from ranks to levels. BITS is the last resort, and the only one that can be exact.
enum class LevelMap { BITS, VALUES, CORE_BITS, CORE_VALUES, ENDS_APART };

template <class Word>
DEVICE LevelMap first_map(const key_order &order, const KeyRange<Word> &range) {
    using Values = ValueSpread<Word>;
    constexpr uint32_t STRETCH = 8;  // by which outliers must widen the range
    const Bounds<Word> &all = range.all, &core = range.core;
    if (core.low < core.high) {
        // A NaN compares false, so it counts as an outlier.
        if (Values::suits(order, core.low, core.high)) {
            if (!(Values::width_of(all.low, all.high) < STRETCH * Values::width_of(core.low, core.high)))
                return LevelMap::CORE_VALUES;
        } else if ((all.high - all.low) / STRETCH > core.high - core.low) {
            return LevelMap::CORE_BITS;
        }
    }
    return Values::suits(order, all.low, all.high) ? LevelMap::VALUES : LevelMap::BITS;
}

// Whether infinities, NaNs or the largest floats are too many to count as outliers.
template <class Word>
DEVICE bool has_heavy_ends(const key_order &order, const KeyRange<Word> &range) {
    using Values = ValueSpread<Word>;
    return Values::fits(order) && range.core.low <= range.core.high &&
           !(Values::width_of(range.core.low, range.core.high) < Values::GREATEST_WIDTH);
}

// The lowest and the highest key get a level for each of their items, which ballots count off in order. The
// finite keys between them are spread over the rest. Returns the highest level. Passes barriers.
template <class Word, class Shape>
DEVICE uint32_t map_ends_apart(const PositionSort<Word, Shape> &sort, Words &words, uint32_t level_bits) {
    constexpr int N = FINISH_ITEMS;
    constexpr uint32_t LOW = 1, HIGH = 1 << N;  // two fields of a word
    const Bounds<Word> all = sort.notes.range.all;
    const Ranker<Word> rank_of(sort.order);
    Bounds<Word> inner;
    uint32_t at_ends = 0;  // a bit an item
    KEEP_ROLLED for (uint32_t item = 0, slot = striped_slot<N>(0); item < N && slot < sort.shape.length;
                     item++, slot += WARP_THREADS) {
        const Word rank = rank_of(sort.keys[slot]);
        const uint32_t end = rank == all.low ? LOW : rank == all.high ? HIGH : 0;
        at_ends |= end << item;
        if (!end && is_finite(sort.order, rank)) inner.add(rank);
    }
    const uint32_t of_warp = warp_sum(__popc(at_ends % HIGH) + __popc(at_ends / HIGH) * HIGH);
    const BlockSum ends = block_sum(lane_id() == WARP_THREADS - 1 ? of_warp : 0, sort.exchange);
    inner = over_block(inner, sort.exchange + WARP_THREADS);

    const uint32_t step_bits = level_bits - sort.shape.position_bits;
    const uint32_t first_inner = ends.total % HIGH, first_high = sort.shape.length - ends.total / HIGH;
    const ClampedSpread<Word> spread(inner.low, inner.high, (first_high - first_inner) << step_bits,
                                     ValueSpread<Word>::suits(sort.order, inner.low, inner.high));
    make_words(sort, words, rank_of, [&](Word rank) { return (first_inner << step_bits) + spread(rank); });

    uint32_t next_low = ends.before % HIGH, next_high = first_high + ends.before / HIGH;
    const uint32_t below = lanes_below(), first_slot = striped_slot<N>(0);
    UNROLL for (int i = 0; i < N; i++) {
        const auto count_off = [&](bool is_at_end, uint32_t &next) {
            const uint32_t lanes = __ballot_sync(~0u, is_at_end);
            if (is_at_end)
                words[i] = ((next + __popc(lanes & below)) << level_bits) + first_slot + i * WARP_THREADS;
            next += __popc(lanes);
        };
        count_off(at_ends & LOW << i, next_low);
        count_off(at_ends & HIGH << i, next_high);
    }
    return (sort.shape.length << step_bits) - 1;
}

// Of the keys' range, beyond what a level holds.
template <class Word, class Shape>
DEVICE uint32_t excess_bits(const PositionSort<Word, Shape> &sort) {
    return greater(bit_length(sort.notes.range.greatest_distance()), sort.level_bits()) - sort.level_bits();
}

// Returns the highest level.
template <class Word, class Shape>
DEVICE uint32_t map_to_words(const PositionSort<Word, Shape> &sort, Words &words, LevelMap map) {
    const KeyRange<Word> &range = sort.notes.range;
    if (map == LevelMap::BITS) {
        const uint32_t shift = greater(excess_bits(sort), range.constant_low_bits());
        Ranker<Word> ranker(sort.order);
        Distance<Word> distance_of = range.distance();
        if constexpr (sizeof(Word) == 4)
            distance_of.low -= ranker.simplify_within(range.all.low, range.all.high);
        make_words(sort, words, ranker,
                   [&](Word rank) { return static_cast<uint32_t>(distance_of(rank) >> shift); });
        return static_cast<uint32_t>(range.greatest_distance() >> shift);
    }
    const uint32_t bits = lesser(sort.level_bits(), 23u);  // what a float resolves
    if constexpr (Shape::single) {
        if (map == LevelMap::ENDS_APART) return map_ends_apart(sort, words, bits);
    }
    if (map == LevelMap::VALUES) {
        make_words(sort, words, Ranker<Word>(sort.order),
                   ValueSpread<Word>(range.all.low, range.all.high, 1u << bits));
    } else {
        make_words(sort, words, Ranker<Word>(sort.order),
                   CoreSpread<Word>(range.core.low, range.core.high, bits, map == LevelMap::CORE_VALUES));
    }
    return (1u << bits) - 1;
}

template <class Word, class Shape>
DEVICE uint32_t begin_with_map(const PositionSort<Word, Shape> &sort, LevelMap map, Words &words) {
    if (threadIdx.x == 0)
        sort.notes.exact = map == LevelMap::BITS && excess_bits(sort) <= sort.notes.range.constant_low_bits();
    return map_to_words(sort, words, map);
}
