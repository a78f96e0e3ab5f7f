// Orders neighbours that share a coarse key by their full keys.
#pragma once

#include "gpu/sort/tile/packed/state.cuh"

// Bit i stands for the pair of this thread's blocked slot i and the next slot.
struct Pairs {
    uint32_t coarsely_tied;
    uint32_t suspect;  // those of them that may hold different keys
};

template <class Bits, class Shape>
DEVICE Pairs find_pairs(const PackedSort<Bits, Shape> &sort) {
    constexpr int N = ITEMS_PER_THREAD;
    constexpr int FEW = 3;
    const uint32_t own = blocked_slot<N>();
    if (own >= sort.shape.length) return {0, 0};
    Packed packed;
    sort.tile.load(packed, own);
    const uint32_t following = own + N < sort.shape.length ? sort.tile[own + N] : packed[N - 1];
    uint32_t pairs = 0;
    UNROLL for (int i = 0; i < N; i++) {
        // Only padding can be equal.
        const uint32_t difference = packed[i] ^ (i + 1 < N ? packed[(i + 1) % N] : following);
        if (difference - 1 < sort.position_mask()) pairs |= 1u << i;
    }
    if (__popc(pairs) <= FEW) return {pairs, pairs};

    // Many pairs are most likely ties, which one sweep over the keys clears.
    const auto key_at = [&](int i) {
        return sort.keys[lesser(sort.origin(packed[i], own + i), sort.shape.length - 1)];
    };
    uint32_t differing = 1u << (N - 1);
    Bits key = key_at(0);
    UNROLL for (int i = 1; i < N; i++) {
        const Bits next = key_at(i);
        if (key != next) differing |= 1u << (i - 1);
        key = next;
    }
    return {pairs, pairs & differing};
}

// Orders the given pairs, which do not overlap, by their full keys. Returns those that it swapped.
template <class Bits, class Shape>
DEVICE uint32_t order_pairs(const PackedSort<Bits, Shape> &sort, uint32_t pairs) {
    const OrderedBits<Bits> to_ordered(sort.order);
    uint32_t swapped = 0;
    for (; pairs; pairs &= pairs - 1) {
        const uint32_t pair = trailing_zeros(pairs), slot = blocked_slot<ITEMS_PER_THREAD>() + pair;
        if (!((slot + 1) & sort.position_mask()) || !sort.shape.holds(slot + 1)) continue;
        const uint32_t left = sort.tile[slot], right = sort.tile[slot + 1];
        if (to_ordered(sort.keys[sort.origin(left, slot)]) <= to_ordered(sort.keys[sort.origin(right, slot)]))
            continue;
        sort.tile[slot] = right;
        sort.tile[slot + 1] = left;
        swapped |= 1u << pair;
    }
    return swapped;
}

// Odd-even transposition among equal coarse keys. Ties never swap. False if it gives up.
template <class Bits, class Shape>
DEVICE bool repair_coarse_ties(const PackedSort<Bits, Shape> &sort, const Pairs &pairs) {
    constexpr int N = ITEMS_PER_THREAD;
    constexpr uint32_t EVEN = 0x5555, SHARED_WITH_NEIGHBOURS = 1u | 1u << (N - 1);
    // A round moves a key two slots. Beyond this, it is faster to sort by the full keys.
    constexpr int REPAIR_ROUNDS = Shape::single ? 4 : 8;
    constexpr int HOPELESS = Shape::single ? N * 3 / 4 : N - 1;
    const uint32_t candidates = pairs.coarsely_tied;
    if (__syncthreads_or(__popc(pairs.suspect) > HOPELESS)) return false;  // many keys share a coarse key
    uint32_t due = pairs.suspect;
    KEEP_ROLLED for (int round = 0; round < REPAIR_ROUNDS; round++) {
        const uint32_t even = order_pairs(sort, due & EVEN);
        __syncthreads();
        const uint32_t odd = order_pairs(sort, (due | even << 1 | even >> 1) & candidates & ~EVEN);
        // The even pairs were in order before the odd ones moved.
        if (!__syncthreads_or(odd != 0)) return true;
        due = (odd << 1 | odd >> 1 | SHARED_WITH_NEIGHBOURS) & candidates;
    }
    return false;
}

// The pairs that are out of order, by their full keys or else by their positions.
template <class Bits, class Shape>
DEVICE uint32_t find_descents(const PackedSort<Bits, Shape> &sort) {
    constexpr int N = ITEMS_PER_THREAD;
    const OrderedBits<Bits> to_ordered(sort.order);
    const uint32_t own = blocked_slot<N>(), last = sort.shape.length - 1;
    if (own >= sort.shape.length) return 0;
    const uint32_t pairs = lesser<uint32_t>(N, last - own), following = sort.tile[own + pairs];
    Packed packed;
    sort.tile.load(packed, own);
    uint32_t position = sort.origin(packed[0], 0), descents = 0;
    Bits ordered = to_ordered(sort.keys[position]);
    UNROLL for (int i = 0; i < N; i++) {
        const uint32_t next_position =
            lesser(sort.origin(i + 1 < N ? packed[(i + 1) % N] : following, 0), last);
        const Bits next_ordered = to_ordered(sort.keys[next_position]);
        descents |= uint32_t{next_ordered < ordered || (next_ordered == ordered && next_position < position)}
                    << i;
        position = next_position;
        ordered = next_ordered;
    }
    return descents & ((1u << pairs) - 1);
}
