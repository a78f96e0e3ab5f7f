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

// Whether the thread has seen different keys among more neighbours with one coarse key than swaps can order.
template <class Shape>
DEVICE bool is_hopeless(const Pairs &pairs) {
    if (!Shape::single) return __popc(pairs.suspect) == ITEMS_PER_THREAD;
    const uint32_t twos = pairs.coarsely_tied & pairs.coarsely_tied >> 1, fours = twos & twos >> 2;
    return fours & fours >> 3 && __popc(pairs.suspect) > 3;
}

struct Repair {
    bool is_done;
    bool is_disordered;  // this thread's own slots may be out of order
};

// Odd-even transposition among equal coarse keys, for a few rounds. Ties never swap. Ends with a barrier.
template <class Bits, class Shape>
DEVICE Repair repair_coarse_ties(const PackedSort<Bits, Shape> &sort) {
    constexpr uint32_t EVEN = 0x5555, LAST = 1u << (ITEMS_PER_THREAD - 1);
    // A round moves a key two slots. Beyond this, it is faster to sort by the full keys.
    constexpr int ROUNDS = Shape::single ? 3 : 8;
    const Pairs pairs = find_pairs(sort);
    if (block_any(is_hopeless<Shape>(pairs))) return {false, (pairs.suspect & ~LAST) != 0};
    uint32_t due = pairs.suspect;
    KEEP_ROLLED for (int round = 0;; round++) {
        const uint32_t even = order_pairs(sort, due & EVEN);
        __syncthreads();
        due = (due & ~EVEN) | even << 1 | even >> 1;
        if (round > ROUNDS) return {false, (due & ~LAST) != 0};
        const uint32_t odd = order_pairs(sort, due & pairs.coarsely_tied & ~EVEN);
        // The even pairs were in order before the odd ones moved.
        if (!block_any(odd != 0)) return {true, false};
        // The first and the last pair share a slot with a neighbouring thread's.
        due = (odd << 1 | odd >> 1 | 1 | LAST) & pairs.coarsely_tied;
    }
}
