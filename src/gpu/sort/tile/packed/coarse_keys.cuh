// Maps a tile's keys to coarse keys, and packs those with their positions.
#pragma once

#include "gpu/sort/tile/packed/state.cuh"

// Slots beyond the tile get arbitrary values.
template <class Bits, class Shape, class CoarseOf>
DEVICE void pack_keys(const PackedSort<Bits, Shape> &sort, Packed &packed, const OrderedBits<Bits> &ordering,
                      CoarseOf coarse_of) {
    constexpr int N = ITEMS_PER_THREAD;
    const uint32_t first_slot = striped_slot<N>(0), per_coarse = opaque(1u << sort.shape.position_bits);
    UNROLL for (uint32_t &own_packed : packed) own_packed = 0;
    const auto key_at = [&](int item) { return (sort.keys + first_slot)[item * WARP_THREADS]; };
    const auto set = [&](int item, Bits ordered) {
        const uint32_t slot = first_slot + item * WARP_THREADS;
        packed[item] = coarse_of(ordered) * per_coarse + (Shape::single ? slot : slot & sort.position_mask());
    };
    if constexpr (Shape::single) {
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
            if (warp_first_slot<N>() + first * WARP_THREADS >= sort.shape.length) return;
            Bits ordered_keys[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) ordered_keys[i] = key_at(first + i);
            ordering(ordered_keys);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) set(first + i, ordered_keys[i]);
        }
    } else {
        ordering.with_fastest_form([&](auto to_ordered) {
            sort.shape.for_twin_stripes([&](int item, int twin) {
                set(item, to_ordered(key_at(item)));
                set(twin, to_ordered(key_at(twin)));
            });
        });
    }
}

// The maps from ordered bits to coarse keys; spread.cuh has their arithmetic. The CORE maps keep outliers
// from squeezing the rest. BITS is the last resort, and the only one that can be exact.
enum class CoarseMap { BITS, VALUES, CORE_BITS, CORE_VALUES, ENDS_APART };

template <class Bits>
DEVICE CoarseMap first_map(const key_order &order, const KeyRange<Bits> &range) {
    using Values = ValueSpread<Bits>;
    constexpr uint32_t STRETCH = 8;  // by which outliers must widen the range
    const Bounds<Bits> &all = range.all, &core = range.core;
    if (core.low < core.high) {
        // A NaN compares false, so it counts as an outlier.
        if (Values::suits(order, core.low, core.high)) {
            if (!(Values::width_of(all.low, all.high) < STRETCH * Values::width_of(core.low, core.high)))
                return CoarseMap::CORE_VALUES;
        } else if ((all.high - all.low) / STRETCH > core.high - core.low) {
            return CoarseMap::CORE_BITS;
        }
    }
    return Values::suits(order, all.low, all.high) ? CoarseMap::VALUES : CoarseMap::BITS;
}

// Whether infinities, NaNs or the largest floats are too many to count as outliers.
template <class Bits>
DEVICE bool has_heavy_ends(const key_order &order, const KeyRange<Bits> &range) {
    using Values = ValueSpread<Bits>;
    return Values::fits(order) && range.core.low <= range.core.high &&
           !(Values::width_of(range.core.low, range.core.high) < Values::GREATEST_WIDTH);
}

// Two reductions with no barrier between them need separate parts of the scan storage.
struct EndsScratch {
    uint32_t warp_sums[WARP_THREADS];
    uint32_t bounds[4 * WARP_THREADS];  // a Bounds<uint64_t> a warp
};
static_assert(sizeof(EndsScratch) <= SCAN_STORAGE_SIZE, "it lies in the scan storage");

// Each item with the lowest or the highest key gets a coarse key of its own, counted off in input order by
// ballots. The finite keys between them are spread over the rest. Returns the highest coarse key. Passes
// barriers.
template <class Bits, class Shape>
DEVICE uint32_t map_ends_apart(const PackedSort<Bits, Shape> &sort, Packed &packed, uint32_t coarse_bits) {
    constexpr int N = ITEMS_PER_THREAD;
    constexpr uint32_t LOW = 1, HIGH = 1 << N;  // two 16-bit fields
    const Bounds<Bits> all = sort.notes.range.all;
    const OrderedBits<Bits> to_ordered(sort.order);
    Bounds<Bits> inner;
    uint32_t at_ends = 0;  // a bit an item
    KEEP_ROLLED for (uint32_t item = 0, slot = striped_slot<N>(0); item < N && slot < sort.shape.length;
                     item++, slot += WARP_THREADS) {
        const Bits ordered = to_ordered(sort.keys[slot]);
        const uint32_t end = ordered == all.low ? LOW : ordered == all.high ? HIGH : 0;
        at_ends |= end << item;
        if (!end && is_finite(sort.order, ordered)) inner.add(ordered);
    }
    const uint32_t of_warp = warp_sum(__popc(at_ends % HIGH) + __popc(at_ends / HIGH) * HIGH);
    const BlockSum ends = block_sum(lane_id() == WARP_THREADS - 1 ? of_warp : 0, sort.scan_storage);
    inner = over_block(inner, reinterpret_cast<EndsScratch *>(sort.scan_storage)->bounds);

    const uint32_t step_bits = coarse_bits - sort.shape.position_bits;
    const uint32_t first_inner = ends.total % HIGH, first_high = sort.shape.length - ends.total / HIGH;
    const ClampedSpread<Bits> spread(inner.low, inner.high, (first_high - first_inner) << step_bits,
                                     ValueSpread<Bits>::suits(sort.order, inner.low, inner.high));
    pack_keys(sort, packed, to_ordered,
              [&](Bits ordered) { return (first_inner << step_bits) + spread(ordered); });

    uint32_t next_low = ends.before % HIGH, next_high = first_high + ends.before / HIGH;
    const uint32_t below = lanes_below(), first_slot = striped_slot<N>(0);
    UNROLL for (int i = 0; i < N; i++) {
        const auto count_off = [&](bool is_at_end, uint32_t &next) {
            const uint32_t lanes = __ballot_sync(~0u, is_at_end);
            if (is_at_end)
                packed[i] = ((next + __popc(lanes & below)) << coarse_bits) + first_slot + i * WARP_THREADS;
            next += __popc(lanes);
        };
        count_off(at_ends & LOW << i, next_low);
        count_off(at_ends & HIGH << i, next_high);
    }
    return (sort.shape.length << step_bits) - 1;
}

// How many more bits the keys' range has than a coarse key.
template <class Bits, class Shape>
DEVICE uint32_t excess_bits(const PackedSort<Bits, Shape> &sort) {
    return greater(bit_length(sort.notes.range.greatest_distance()), sort.coarse_bits()) - sort.coarse_bits();
}

// Returns the highest coarse key.
template <class Bits, class Shape>
DEVICE uint32_t pack_by_map(const PackedSort<Bits, Shape> &sort, Packed &packed, CoarseMap map) {
    const KeyRange<Bits> &range = sort.notes.range;
    if (map == CoarseMap::BITS) {
        const uint32_t shift = greater(excess_bits(sort), range.constant_low_bits());
        OrderedBits<Bits> ordering(sort.order);
        Distance<Bits> distance_of = range.distance();
        if constexpr (sizeof(Bits) == 4)
            distance_of.low -= ordering.simplify_within(range.all.low, range.all.high);
        pack_keys(sort, packed, ordering,
                  [&](Bits ordered) { return static_cast<uint32_t>(distance_of(ordered) >> shift); });
        return static_cast<uint32_t>(range.greatest_distance() >> shift);
    }
    uint32_t bits = lesser(sort.coarse_bits(), 23u);  // what a float resolves
    // Otherwise the scales of all maps are worked out before the loop over maps, and spill.
    if constexpr (ARCHITECTURE != 90) bits = opaque(bits);
    if constexpr (Shape::single) {
        if (map == CoarseMap::ENDS_APART) return map_ends_apart(sort, packed, bits);
    }
    if (map == CoarseMap::VALUES) {
        pack_keys(sort, packed, OrderedBits<Bits>(sort.order),
                  ValueSpread<Bits>(range.all.low, range.all.high, 1u << bits));
    } else {
        pack_keys(sort, packed, OrderedBits<Bits>(sort.order),
                  CoreSpread<Bits>(range.core.low, range.core.high, bits, map == CoarseMap::CORE_VALUES));
    }
    return (1u << bits) - 1;
}

template <class Bits, class Shape>
DEVICE uint32_t begin_with_map(const PackedSort<Bits, Shape> &sort, CoarseMap map, Packed &packed) {
    if (threadIdx.x == 0)
        sort.notes.exact =
            map == CoarseMap::BITS && excess_bits(sort) <= sort.notes.range.constant_low_bits();
    return pack_by_map(sort, packed, map);
}
