// Sorts a split's sample, which lies in shared memory. Each form returns a function from a place in order
// to the rank there.
#pragma once

#include "block/finish.cuh"
#include "block/quantile_bins.cuh"

// Ranks of 32 bits are their own words. A block runs this code once, so its time is that of fetching it. The
// samples therefore stay in shared memory, where rolled loops take them four at a time.
struct SampleSort {
    static constexpr int FOUR = 4;
    using Four = uint32_t[FOUR];

    // Beyond this many samples in a bin, a second counting step is faster than the windows.
    static constexpr uint32_t CROWDED = CROWD / 2;
    static_assert(CROWDED >= SLOTS_PER_CROWD, "judge_crowds needs it");

    const key_order &order;
    const CountingSort &counting;  // its bins are the first half of its tile
    uint32_t *samples, *crowd_room;

    DEVICE uint16_t *sample_bins() const {
        return reinterpret_cast<uint16_t *>(counting.tile.items + CountingSort::bin_count());
    }

    DEVICE void load_ranks(Four &ranks, uint32_t first) const {
        const uint4 vector = *reinterpret_cast<const uint4 *>(samples + first);
        memcpy(ranks, &vector, sizeof vector);
    }

    DEVICE void load_bins(Four &bins, uint32_t first) const {
        const uint2 pairs = *reinterpret_cast<const uint2 *>(sample_bins() + first);
        UNROLL for (int i = 0; i < FOUR; i++) bins[i] = (i < 2 ? pairs.x : pairs.y) >> i % 2 * 16 & 0xffff;
    }

    // A thread meets the same samples each time.
    template <class Body>
    DEVICE void for_fours(Body body) const {
        const uint32_t stride = FOUR * blockDim.x;
        KEEP_ROLLED for (uint32_t first = FOUR * threadIdx.x; first < counting.length; first += stride) {
            body(first);
        }
    }

    // Calls set(bins, ranks, first) for the four samples from each `first` on.
    template <class Set>
    DEVICE void set_bins(Set set) const {
        for_fours([&](uint32_t first) {
            Four ranks, bins = {};
            load_ranks(ranks, first);
            set(bins, ranks, first);
            *reinterpret_cast<uint2 *>(sample_bins() + first) =
                make_uint2(bins[0] | bins[1] << 16, bins[2] | bins[3] << 16);
        });
    }

    // Turns the keys into ranks. The range's core leaves out infinities and NaNs, however many they are.
    DEVICE KeyRange<uint32_t> rank_keys() const {
        Bounds<uint32_t> all;
        KeyRangeBuilder<uint32_t> finite;
        for_fours([&](uint32_t first) {
            Four ranks;
            load_ranks(ranks, first);
            Ranker<uint32_t>{order}(ranks);
            *reinterpret_cast<uint4 *>(samples + first) = make_uint4(ranks[0], ranks[1], ranks[2], ranks[3]);
            UNROLL for (const uint32_t rank : ranks) {
                all.add(rank);
                if (is_finite(order, rank)) finite.add(rank);
            }
        });
        return over_block(KeyRange<uint32_t>{all, finite.core()}, counting.exchange);
    }

    DEVICE void bin_by_range(const KeyRange<uint32_t> &range) const {
        const auto spread_by = [&](auto bin_of) {
            set_bins([&](Four &bins, const Four &ranks, uint32_t) {
                UNROLL for (int i = 0; i < FOUR; i++) bins[i] = bin_of(ranks[i]);
            });
        };
        const LevelMap map = first_map(order, range);
        if (map == LevelMap::BITS) {
            spread_by(BitSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
        } else if (map == LevelMap::VALUES) {
            spread_by(ValueSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
        } else {
            spread_by(CoreSpread<uint32_t>(range.core.low, range.core.high,
                                           top_bit(CountingSort::bin_count()), map == LevelMap::CORE_VALUES));
        }
    }

    // Follows a count that found crowds, and passes barriers.
    DEVICE void bin_again() const {
        const uint32_t slot = sampled_slot() & (counting.length - 1), rank = samples[slot];
        const Crowds crowds = judge_crowds(counting, rank, sample_bins()[slot], CROWDED, crowd_room);
        if (crowds.are_mixed) {
            const QuantileBins by_quantile{counting.length / ITEMS_PER_THREAD, counting.bins};
            by_quantile.choose_pivots(rank);
            set_bins([&](Four &bins, const Four &ranks, uint32_t) { by_quantile(bins, ranks); });
            __syncthreads();
        } else {
            const RepeatBins with_repeats{over_block(crowds.own_repeats, counting.exchange)};
            set_bins([&](Four &bins, const Four &ranks, uint32_t first) {
                load_bins(bins, first);
                UNROLL for (int i = 0; i < FOUR; i++) bins[i] = with_repeats(ranks[i], bins[i]);
            });
        }
    }

    // Returns the fullest bin's count.
    DEVICE uint32_t count() const {
        for_fours([&](uint32_t first) {
            Four bins = {};
            load_bins(bins, first);
            UNROLL for (const uint32_t bin : bins) atomicAdd(counting.bins + bin, 1u);
        });
        return counting.start_bins();
    }

    // All slots are drawn before the tile is written, since the bins lie there.
    DEVICE void place() const {
        Four slots[ITEMS_PER_THREAD / FOUR] = {};
        const auto for_own = [&](auto body) {
            UNROLL for (uint32_t turn = 0; turn < ITEMS_PER_THREAD / FOUR; turn++) {
                const uint32_t first = FOUR * (turn * blockDim.x + threadIdx.x);
                if (first < counting.length) body(slots[turn], first);
            }
        };
        for_own([&](Four &own, uint32_t first) {
            load_bins(own, first);
            UNROLL for (uint32_t &slot : own) slot = atomicAdd(counting.bins + slot, 1u);
        });
        __syncthreads();
        for_own([&](const Four &own, uint32_t first) {
            Four ranks;
            load_ranks(ranks, first);
            UNROLL for (int i = 0; i < FOUR; i++) counting.tile[own[i]] = ranks[i];
        });
        __syncthreads();
    }

    // The length is a power of two, and at least a thread's share.
    DEVICE void run() const {
        constexpr uint32_t MOST = 2 * CROWD;
        counting.clear();
        bin_by_range(rank_keys());
        uint32_t fullest;
        KEEP_ROLLED for (bool is_first = true;; is_first = false) {
            fullest = count();
            if (!is_first || fullest <= CROWDED) break;
            bin_again();
            counting.clear();
            __syncthreads();
        }
        place();
        if (!counting.sort_windows(rounds_for_bin(lesser(fullest, MOST))) && fullest > MOST)
            sort_tile_by_network(counting.tile, counting.length, counting.length);
    }
};

DEVICE auto sort_samples(const split_params &params, uint32_t *samples, const SingleShape &shape) {
    const WordTile tile{shared_at<uint32_t>(params.shared.words)};
    const CountingSort counting{tile, tile.items, shared_at<uint32_t>(params.shared.exchange), shape.length};
    SampleSort{params.order, counting, samples, shared_at<uint32_t>(params.shared.cells)}.run();
    return [tile](uint32_t place) { return tile[place]; };
}

DEVICE auto sort_samples(const split_params &params, uint64_t *samples, const SingleShape &shape) {
    uint64_t keys[FINISH_ITEMS] = {};
    for_held_items(shape, [&](StripedItem item) { keys[item.number] = *item.in(samples); });
    const PositionSort<uint64_t, SingleShape> sort{params.order,
                                                   shape,
                                                   samples,
                                                   WordTile{shared_at<uint32_t>(params.shared.words)},
                                                   shared_at<uint32_t>(params.shared.exchange),
                                                   *shared_at<SortNotes<uint64_t>>(params.shared.notes)};
    const KeyRange<uint64_t> range = over_block(
        sort.warp_has_items() ? stage_keys(samples, keys, params.order, shape) : KeyRange<uint64_t>{},
        sort.exchange);
    range.differing ? sort_positions(sort, range, false) : sort.keep_order();
    __syncthreads();
    return [sort](uint32_t place) {
        return Ranker<uint64_t>{sort.order}(sort.keys[sort.origin(sort.tile[place], 0)]);
    };
}
