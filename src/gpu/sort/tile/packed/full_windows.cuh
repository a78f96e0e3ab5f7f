// The windows of counting_sort.cuh, but comparing full keys. They cost about three times as much, and need no
// repair.
#pragma once

#include "gpu/sort/tile/packed/state.cuh"

// The packed forms of equal keys rise with their positions, so they break the tie.
template <class Bits>
struct FullKey {
    static constexpr uint32_t WORDS = sizeof(Bits) == 8 ? 2 : 1;

    uint32_t words[WORDS];  // of the ordered bits. Apart, they need no aligned registers
    uint32_t packed;

    static DEVICE FullKey of(Bits ordered, uint32_t packed) {
        FullKey key = {{}, packed};
        UNROLL for (uint32_t i = 0; i < WORDS; i++) key.words[i] = static_cast<uint32_t>(ordered >> 32 * i);
        return key;
    }

    DEVICE bool operator<(const FullKey &other) const {
        const auto join = [](uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; };
        if constexpr (WORDS == 1) {
            return join(words[0], packed) < join(other.words[0], other.packed);
        } else {
            return precedes_mask(join(words[1], words[0]), packed, join(other.words[1], other.words[0]),
                                 other.packed);
        }
    }
};

template <class Bits>
DEVICE void order_pair(FullKey<Bits> &low, FullKey<Bits> &high) {
    const bool swaps = high < low;
    exchange_if(swaps, low.packed, high.packed);
    UNROLL for (uint32_t i = 0; i < FullKey<Bits>::WORDS; i++) {
        exchange_if(swaps, low.words[i], high.words[i]);
    }
}

// A window of 64-bit keys leaves no registers for a float's format. The only 64-bit floats are doubles, so
// constants serve.
template <class Bits>
DEVICE OrderedBits<Bits> ordering_for(const key_order &order) {
    OrderedBits<Bits> ordering(order);
    if constexpr (sizeof(Bits) == 8) {
        ordering.sign = Bits{1} << 63;
        ordering.magnitude_mask = ordering.sign - 1;
        ordering.infinity = Bits{0x7ff} << 52;
    }
    return ordering;
}

// Slots beyond the tile get the greatest key.
template <class Bits, class Shape>
DEVICE void load_half_window(FullKey<Bits> (&half)[HALF_WINDOW], const PackedSort<Bits, Shape> &sort,
                             uint32_t first) {
    const auto held = static_cast<int>(sort.shape.length - first);
    UNROLL for (int group = 0; group < int{HALF_WINDOW}; group += ITEM_GROUP) {
        const uint4 vector = sort.tile.vector_at(first, group);
        const uint32_t packed[ITEM_GROUP] = {vector.x, vector.y, vector.z, vector.w};
        Bits keys[ITEM_GROUP];
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            keys[i] = sort.keys[group + i < held ? sort.origin(packed[i], 0) : 0];
        }
        ordering_for<Bits>(sort.order)(keys);
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            half[group + i] = FullKey<Bits>::of(group + i < held ? keys[i] : ~Bits{0}, packed[i]);
        }
    }
}

template <class Bits, class Shape>
DEVICE void sort_full_window(const PackedSort<Bits, Shape> &sort, uint32_t first, bool halves_are_sorted) {
    constexpr int N = ITEMS_PER_THREAD;
    FullKey<Bits> window[N];
    UNROLL for (uint32_t offset = 0; offset < N; offset += HALF_WINDOW) {
        FullKey<Bits> half[HALF_WINDOW];
        load_half_window(half, sort, first + offset);
        if (!halves_are_sorted) sort_in_thread(half);
        UNROLL for (uint32_t i = 0; i < HALF_WINDOW; i++) window[offset + i] = half[i];
    }
    merge_runs<HALF_WINDOW>(window);
    Packed packed;
    UNROLL for (int i = 0; i < N; i++) packed[i] = window[i].packed;
    sort.tile.store(packed, first);
}

// Goes on until a round finds the tile sorted. Threads whose own slots are in order skip the first. Ends with
// a barrier.
template <class Bits, class Shape>
DEVICE void sort_full_windows(const PackedSort<Bits, Shape> &sort, bool is_disordered) {
    const auto key_at = [&](uint32_t slot) {
        const uint32_t packed = sort.tile[slot];
        return FullKey<Bits>::of(OrderedBits<Bits>{sort.order}(sort.keys[sort.origin(packed, 0)]), packed);
    };
    const auto first_slot = [](uint32_t round) {
        return blocked_slot<ITEMS_PER_THREAD>() + round % 2 * HALF_WINDOW;
    };
    KEEP_ROLLED for (uint32_t round = 0;; round++) {
        if (is_disordered) sort_full_window(sort, first_slot(round), round);
        __syncthreads();
        const uint32_t middle = first_slot(round + 1) + HALF_WINDOW;
        is_disordered = middle < sort.shape.length && key_at(middle) < key_at(middle - 1);
        if (!block_any(is_disordered)) return;
    }
}
