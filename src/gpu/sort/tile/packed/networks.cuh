// Sorts packed keys by networks: short segments, and tiles for which the caller asked for them.
#pragma once

#include "gpu/sort/tile/packed/coarse_keys.cuh"
#include "gpu/sort/tile/packed/repair.cuh"

// One stable network sort for each coarse_bits() of the keys, lowest first.
template <class Bits, class Shape>
DEVICE void sort_by_all_bits(const PackedSort<Bits, Shape> &sort) {
    constexpr int N = ITEMS_PER_THREAD;
    const OrderedBits<Bits> to_ordered(sort.order);
    const KeyRange<Bits> &range = sort.notes.range;
    const uint32_t end_bit = bit_length(range.greatest_distance());
    uint32_t held = 0;
    KEEP_ROLLED for (int i = 0; i < N; i++) {
        sort.tile[blocked_slot<N>() + i] = blocked_slot<N>() + i;
        held |= uint32_t{sort.shape.holds(blocked_slot<N>() + i)} << i;
    }
    // Between rounds the tile holds the origin of each slot.
    KEEP_ROLLED for (uint32_t shift = range.constant_low_bits(); shift < end_bit;
                     shift += sort.coarse_bits()) {
        Packed packed;
        uint32_t origin_pairs[N / 2];
        sort.tile.load(packed, blocked_slot<N>());
        UNROLL for (int i = 0; i < N / 2; i++) { origin_pairs[i] = packed[2 * i] | packed[2 * i + 1] << 16; }
        const uint32_t own = blocked_slot<N>(), own_items = opaque(held);
        const Distance<Bits> distance_of = range.distance();
        UNROLL for (int i = 0; i < N; i++) {
            const Bits distance = distance_of(to_ordered(sort.keys[packed[i]]));
            const uint32_t own_packed = static_cast<uint32_t>(distance >> shift) << sort.shape.position_bits;
            packed[i] = own_items >> i & 1 ? own_packed | ((own + i) & sort.position_mask()) : PADDING;
        }
        PackedNetwork{sort.tile, sort.shape.length}.sort(packed, 1u << sort.shape.position_bits);
        __syncthreads();
        UNROLL for (int i = 0; i < N / 2; i++) {
            sort.tile.items[blocked_slot<N / 2>() + i] = origin_pairs[i];
        }
        __syncthreads();
        const auto *const origins = reinterpret_cast<const uint16_t *>(sort.tile.items);
        UNROLL for (int i = 0; i < N; i++) {
            packed[i] = opaque(held) >> i & 1 ? origins[sort.origin(packed[i], blocked_slot<N>() + i)] : 0;
        }
        __syncthreads();
        sort.tile.store(packed, blocked_slot<N>());
    }
    __syncthreads();
}

// Mostly one network sorts the coarse keys, and a few swaps put right the keys that share one.
template <class Bits, class Shape>
DEVICE void sort_by_networks(const PackedSort<Bits, Shape> &sort) {
    constexpr int N = ITEMS_PER_THREAD;
    Packed packed;
    pack_by_map(sort, packed, CoarseMap::BITS);
    if (sort.warp_has_items()) {
        const auto holds = sort.shape.striped_items();
        const auto own = sort.tile.striped();
        UNROLL for (int i = 0; i < N; i++) own[i] = holds(i) ? packed[i] : PADDING;
    }
    __syncwarp();
    sort_tile_by_network(sort.tile, sort.shape.length, 1u << sort.shape.position_bits);
    if (!sort.notes.exact && !repair_coarse_ties(sort).is_done) sort_by_all_bits(sort);
}
