// Maps a tile's keys to coarse keys, and packs those with their positions.
#pragma once

#include "gpu/sort/tile/packed/state.cuh"
#include "gpu/sort/tile/quantiles.cuh"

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

// Packs the keys by their quantiles, whose tables lie in the tile. Returns the highest coarse key. Passes
// barriers.
template <class Bits, class Shape>
DEVICE uint32_t pack_by_quantiles(const PackedSort<Bits, Shape> &sort, Packed &packed) {
    constexpr int N = ITEMS_PER_THREAD;
    const KeyRange<Bits> &range = sort.notes.range;
    const OrderedBits<Bits> ordering(sort.order);
    const auto share_for = [&](uint32_t samples) {
        return 1u << (sort.coarse_bits() - bit_length(samples - 1));
    };
    const auto distance_at = [&](int first, uint32_t item) {
        return range.distance()(ordering(sort.keys[striped_slot<N>(first) + item * WARP_THREADS]));
    };
    Quantiles<Bits> map{sort.tile.items};
    map.choose(distance_at, sort.shape.length, {0, range.greatest_distance()}, sort.scan_storage, share_for);

    const Distance<Bits> distance_of = range.distance();
    const uint32_t share = uniform(share_for(map.samples)), per_slot = uniform(~0u / sort.shape.length);
    UNROLL for (uint32_t &own_packed : packed) own_packed = 0;
    UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
        if (warp_first_slot<N>() + first * WARP_THREADS >= sort.shape.length) break;
        const uint32_t slot = striped_slot<N>(first);
        Bits distances[ITEM_GROUP];
        uint32_t coarse[ITEM_GROUP];
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) distances[i] = sort.keys[slot + i * WARP_THREADS];
        ordering(distances);
        UNROLL for (Bits &distance : distances) distance = distance_of(distance);
        map(coarse, distances, share, slot, per_slot);
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            packed[first + i] = opaque((coarse[i] << sort.shape.position_bits) + slot + i * WARP_THREADS);
        }
    }
    return map.samples * share - 1;
}

// The maps from ordered bits to coarse keys. The first two are even, in the bits and in the values of floats.
// Only BITS can be exact.
enum class CoarseMap { BITS, VALUES, QUANTILES };

// Chooses the map that is tried first. Passes a barrier.
template <class Bits, class Shape>
DEVICE CoarseMap first_map(const PackedSort<Bits, Shape> &sort, const KeyRange<Bits> &range) {
    using Values = ValueSpread<Bits>;
    const Bounds<Bits> &all = range.all;
    if (!Values::suits(sort.order, all.low, all.high)) {
        __syncthreads();
        const bool ends_are_finite = is_finite(sort.order, all.low) && is_finite(sort.order, all.high);
        return ends_are_finite || !Values::fits(sort.order) ? CoarseMap::BITS : CoarseMap::QUANTILES;
    }
    // Floats of one sign that mostly lie close to zero, as probabilities do, are more even in their bits.
    const auto value = Values::from_bits(sort.keys[striped_slot<ITEMS_PER_THREAD>(0)] & ~Values::sign);
    const bool is_small = (all.low >= Values::sign || all.high <= Values::sign) &&
                          striped_slot<ITEMS_PER_THREAD>(0) < sort.shape.length &&
                          16 * value < Values::width_of(all.low, all.high);
    const auto small = static_cast<uint32_t>(__syncthreads_count(is_small));
    return 3 * small * ITEMS_PER_THREAD > 2 * sort.shape.length ? CoarseMap::BITS : CoarseMap::VALUES;
}

// Returns the highest coarse key.
template <class Bits, class Shape>
DEVICE uint32_t pack_by_map(const PackedSort<Bits, Shape> &sort, Packed &packed, CoarseMap map) {
    const KeyRange<Bits> &range = sort.notes.range;
    // How many more bits the keys' range has than a coarse key.
    const uint32_t excess =
        greater(bit_length(range.greatest_distance()), sort.coarse_bits()) - sort.coarse_bits();
    if (threadIdx.x == 0) sort.notes.exact = map == CoarseMap::BITS && excess <= range.constant_low_bits();
    if (map == CoarseMap::BITS) {
        const uint32_t shift = greater(excess, range.constant_low_bits());
        OrderedBits<Bits> ordering(sort.order);
        Distance<Bits> distance_of = range.distance();
        if constexpr (sizeof(Bits) == 4)
            distance_of.low -= ordering.simplify_within(range.all.low, range.all.high);
        pack_keys(sort, packed, ordering,
                  [&](Bits ordered) { return static_cast<uint32_t>(distance_of(ordered) >> shift); });
        return static_cast<uint32_t>(range.greatest_distance() >> shift);
    }
    if constexpr (Shape::single) {
        if (map == CoarseMap::QUANTILES) return pack_by_quantiles(sort, packed);
    }
    const uint32_t bits = lesser(sort.coarse_bits(), 23u);  // what a float resolves
    pack_keys(sort, packed, OrderedBits<Bits>(sort.order),
              ValueSpread<Bits>(range.all.low, range.all.high, 1u << bits));
    return (1u << bits) - 1;
}
