// Sorts a split's sample, which lies in shared memory. Each form returns a function from a place in order
// to the ordered bits there.
#pragma once

#include "gpu/sort/partition/params.h"
#include "gpu/sort/partition/quantile_bins.cuh"
#include "gpu/sort/tile/sort_tile.cuh"

// Samples of 32 bits are sorted without positions. A block runs this code once, so its time is that of
// fetching it. The samples therefore stay in shared memory, where rolled loops take them four at a time.
struct SampleSort {
    static constexpr int FOUR = 4;
    using Four = uint32_t[FOUR];

    // Beyond this many samples in a bin, a second counting step is faster than the windows.
    static constexpr uint32_t OVERFULL_SAMPLES = OVERFULL / 2;
    static_assert(OVERFULL_SAMPLES >= SLOTS_PER_PIVOT, "judge_overfull needs it");

    const key_order &order;
    const CountingSort &counting;  // its bins are the first half of its tile
    uint32_t *samples, *pivot_room;

    DEVICE uint16_t *sample_bins() const {
        return reinterpret_cast<uint16_t *>(counting.tile.items + CountingSort::bin_count());
    }

    DEVICE void load_ordered(Four &ordered_keys, uint32_t first) const {
        const uint4 vector = *reinterpret_cast<const uint4 *>(samples + first);
        memcpy(ordered_keys, &vector, sizeof vector);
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

    // Calls set(bins, ordered_keys, first) for the four samples from each `first` on.
    template <class Set>
    DEVICE void set_bins(Set set) const {
        for_fours([&](uint32_t first) {
            Four ordered_keys, bins = {};
            load_ordered(ordered_keys, first);
            set(bins, ordered_keys, first);
            *reinterpret_cast<uint2 *>(sample_bins() + first) =
                make_uint2(bins[0] | bins[1] << 16, bins[2] | bins[3] << 16);
        });
    }

    // Turns the keys into ordered bits. The range's core leaves out infinities and NaNs, however many they
    // are.
    DEVICE KeyRange<uint32_t> order_keys() const {
        Bounds<uint32_t> all;
        KeyRangeBuilder<uint32_t> finite;
        for_fours([&](uint32_t first) {
            Four ordered_keys;
            load_ordered(ordered_keys, first);
            OrderedBits<uint32_t>{order}(ordered_keys);
            *reinterpret_cast<uint4 *>(samples + first) =
                make_uint4(ordered_keys[0], ordered_keys[1], ordered_keys[2], ordered_keys[3]);
            UNROLL for (const uint32_t ordered : ordered_keys) {
                all.add(ordered);
                if (is_finite(order, ordered)) finite.add(ordered);
            }
        });
        return over_block(KeyRange<uint32_t>{all, finite.core()}, counting.scan_storage);
    }

    DEVICE void bin_by_range(const KeyRange<uint32_t> &range) const {
        const auto spread_by = [&](auto bin_of) {
            set_bins([&](Four &bins, const Four &ordered_keys, uint32_t) {
                UNROLL for (int i = 0; i < FOUR; i++) bins[i] = bin_of(ordered_keys[i]);
            });
        };
        const CoarseMap map = first_map(order, range);
        if (map == CoarseMap::BITS) {
            spread_by(BitSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
        } else if (map == CoarseMap::VALUES) {
            spread_by(ValueSpread<uint32_t>(range.all.low, range.all.high, CountingSort::bin_count()));
        } else {
            spread_by(CoreSpread<uint32_t>(range.core.low, range.core.high,
                                           top_bit(CountingSort::bin_count()),
                                           map == CoarseMap::CORE_VALUES));
        }
    }

    // Follows a count that found overfull bins, and passes barriers.
    DEVICE void bin_again() const {
        const uint32_t slot = sampled_slot() & (counting.length - 1), ordered = samples[slot];
        const OverfullBins overfull =
            judge_overfull(counting, ordered, sample_bins()[slot], OVERFULL_SAMPLES, pivot_room);
        if (overfull.are_mixed) {
            const QuantileBins by_quantile{counting.length / ITEMS_PER_THREAD, counting.bins};
            by_quantile.choose_pivots(ordered);
            set_bins(
                [&](Four &bins, const Four &ordered_keys, uint32_t) { by_quantile(bins, ordered_keys); });
            __syncthreads();
        } else {
            const RepeatBins with_repeats{over_block(overfull.own_repeats, counting.scan_storage)};
            set_bins([&](Four &bins, const Four &ordered_keys, uint32_t first) {
                load_bins(bins, first);
                UNROLL for (int i = 0; i < FOUR; i++) bins[i] = with_repeats(ordered_keys[i], bins[i]);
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
            Four ordered_keys;
            load_ordered(ordered_keys, first);
            UNROLL for (int i = 0; i < FOUR; i++) counting.tile[own[i]] = ordered_keys[i];
        });
        __syncthreads();
    }

    // The length is a power of two, and at least a thread's share.
    DEVICE void run() const {
        constexpr uint32_t MOST = 2 * OVERFULL;
        counting.clear();
        bin_by_range(order_keys());
        uint32_t fullest;
        KEEP_ROLLED for (bool is_first = true;; is_first = false) {
            fullest = count();
            if (!is_first || fullest <= OVERFULL_SAMPLES) break;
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
    const PackedTile tile{shared_at<uint32_t>(params.shared.packed)};
    const CountingSort counting{tile, tile.items, shared_at<uint32_t>(params.shared.scan_storage),
                                shape.length};
    SampleSort{params.order, counting, samples, shared_at<uint32_t>(params.shared.cells)}.run();
    return [tile](uint32_t place) { return tile[place]; };
}

DEVICE auto sort_samples(const split_params &params, uint64_t *samples, const SingleShape &shape) {
    uint64_t keys[ITEMS_PER_THREAD] = {};
    for_held_items(shape, [&](StripedItem item) { keys[item.number] = *item.in(samples); });
    const PackedSort<uint64_t, SingleShape> sort{params.order,
                                                 shape,
                                                 samples,
                                                 PackedTile{shared_at<uint32_t>(params.shared.packed)},
                                                 shared_at<uint32_t>(params.shared.scan_storage),
                                                 *shared_at<SortNotes<uint64_t>>(params.shared.notes)};
    const KeyRange<uint64_t> range = over_block(
        sort.warp_has_items() ? stage_keys(samples, keys, params.order, shape) : KeyRange<uint64_t>{},
        sort.scan_storage);
    range.differing ? sort_packed(sort, range, false) : sort.keep_order();
    __syncthreads();
    return [sort](uint32_t place) {
        return OrderedBits<uint64_t>{sort.order}(sort.keys[sort.origin(sort.tile[place], 0)]);
    };
}
