// Bitonic networks over a block's tile. Items are blocked: the narrowest steps stay in a thread's registers,
// wider ones cross the warp by shuffle, and the widest go through shared memory.
#pragma once

#include <string.h>

#include "gpu/device/warp.cuh"

// A tile in shared memory. Its 16-byte vectors are swizzled, so that both striped and blocked access are free
// of bank conflicts.
template <class Item, int N>
struct TileArray {
    static constexpr uint32_t per_vector = sizeof(uint4) / sizeof(Item), vectors_per_thread = N / per_vector;
    static_assert(vectors_per_thread >= 2 && vectors_per_thread <= 8, "the swizzle suits these sizes");

    Item *items;

    static DEVICE uint32_t swizzle(uint32_t slot) { return slot / 8 & (vectors_per_thread - 1) * per_vector; }
    DEVICE Item &operator[](uint32_t slot) const { return items[slot ^ swizzle(slot)]; }

    // A thread's striped slots. Their swizzle depends on the item's number and the lane, but not on the warp.
    struct Striped {
        Item *of_warp;
        uint32_t lane;

        DEVICE Item &operator[](int item) const {
            const uint32_t stripe = item * WARP_THREADS;
            return of_warp[stripe + (lane ^ swizzle(stripe))];
        }
    };

    DEVICE Striped striped() const { return {items + warp_first_slot<N>(), lane_id() ^ swizzle(lane_id())}; }

    // The vector that starts `offset` slots after `first`, a multiple of N / 2. One swizzle serves each half.
    DEVICE uint4 &vector_at(uint32_t first, uint32_t offset) const {
        const uint32_t half = first + offset / (N / 2) * (N / 2);
        return *reinterpret_cast<uint4 *>(&items[half ^ swizzle(half) ^ offset % (N / 2)]);
    }

    DEVICE void load(Item (&into)[N], uint32_t first) const {
        UNROLL for (uint32_t i = 0; i < N; i += per_vector) {
            const uint4 vector = vector_at(first, i);
            memcpy(&into[i], &vector, sizeof vector);
        }
    }

    DEVICE void store(const Item (&from)[N], uint32_t first) const {
        UNROLL for (uint32_t i = 0; i < N; i += per_vector) {
            uint4 vector;
            memcpy(&vector, &from[i], sizeof vector);
            vector_at(first, i) = vector;
        }
    }

    // A warp's striped and blocked slots are the same ones, so these two need no block barrier.
    DEVICE void striped_to_blocked(Item (&mine)[N]) const {
        const Striped own = striped();
        UNROLL for (int i = 0; i < N; i++) own[i] = mine[i];
        __syncwarp();
        load(mine, blocked_slot<N>());
        __syncwarp();
    }

    DEVICE void blocked_to_striped(Item (&mine)[N]) const {
        store(mine, blocked_slot<N>());
        __syncwarp();
        const Striped own = striped();
        UNROLL for (int i = 0; i < N; i++) mine[i] = own[i];
        __syncwarp();
    }
};

// Slots from `length` on are padding. Warps that hold nothing else only pass the barriers, and need not
// exist.
template <class Item, int N>
struct BlockNetwork {
    TileArray<Item, N> tile;
    const uint32_t &length;

    DEVICE bool has_items(uint32_t thread) const { return thread / WARP_THREADS * WARP_THREADS * N < length; }

    // One step against thread ^ mask. The block's own part of `tile` is free again afterwards.
    DEVICE void compare_across(Item (&items)[N], uint32_t mask) const {
        constexpr int per_vector = TileArray<Item, N>::per_vector;
        const uint32_t own = opaque(threadIdx.x), partner = own ^ mask;
        if (mask < WARP_THREADS) {
            if (has_items(own)) compare_in_warp(items, mask);
            return;
        }
        const bool compares = has_items(own) && has_items(partner);
        if (compares) tile.store(items, own * N);
        __syncthreads();
        if (compares) {
            UNROLL for (int first = 0; first < N; first += per_vector) {
                Item others[per_vector];
                const uint4 vector = tile.vector_at(partner * N, first);
                memcpy(others, &vector, sizeof vector);
                UNROLL for (int i = 0; i < per_vector; i++) {
                    items[first + i] = keep_side(own < partner, items[first + i], others[i]);
                }
            }
        }
        __syncthreads();
    }

    // Steps with gaps from `gap` (at least N) down to `last_gap`. A stage's first step is mirrored, which
    // lets both of its halves be ascending. For that the upper half's threads reverse their registers; a full
    // merge within the thread does not mind the reversal, since a bitonic sequence stays one.
    DEVICE void merge(Item (&items)[N], uint32_t gap, bool mirrored, uint32_t last_gap = 1) const {
        const bool reverses = mirrored && (blocked_slot<N>() & gap);
        reverse_if(reverses, items);
        const uint32_t last_mask = greater(last_gap / N, 1u);
        KEEP_ROLLED for (uint32_t mask = mirrored ? 2 * gap / N - 1 : gap / N; mask >= last_mask;
                         mask = 1u << top_bit(mask) >> 1) {
            compare_across(items, mask);
        }
        if (last_gap > 1) reverse_if(reverses, items);
        if (has_items(opaque(threadIdx.x))) merge_in_thread(items, last_gap);
    }

    // Sorts each aligned group of slots: `width`, rounded up to a power of two.
    DEVICE void sort(Item (&items)[N], const uint32_t &width) const {
        if (has_items(opaque(threadIdx.x))) sort_in_thread(items, width);
        KEEP_ROLLED for (uint32_t gap = N; gap < width; gap *= 2) merge(items, gap, true);
    }
};

// One step of a network over a few words a thread, whose order is blocked. A stage's first step is mirrored.
template <class Word, int N, class OtherAt>
DEVICE void meet_partner(Word (&words)[N], bool lower, bool mirrored, OtherAt other_at) {
    Word others[N];
    UNROLL for (int i = 0; i < N; i++) others[i] = other_at(i);
    reverse_if(mirrored, others);
    UNROLL for (int i = 0; i < N; i++) words[i] = keep_side(lower, words[i], others[i]);
}

// The closing steps of a merge of such words: across Gap lanes and fewer, and within the thread.
template <uint32_t Gap, class Word, int N>
DEVICE void merge_in_warp(Word (&words)[N]) {
    UNROLL for (uint32_t gap = Gap; gap; gap /= 2) compare_in_warp(words, gap);
    merge_in_thread(words);
}

// Sorts the words of each group of Width lanes.
template <uint32_t Width = WARP_THREADS, class Word, int N>
DEVICE void sort_across_warp(Word (&words)[N]) {
    if constexpr (Width > 2) sort_across_warp<Width / 2>(words);
    if constexpr (Width == 2 && N > 1) sort_in_thread(words);
    meet_partner(words, !(lane_id() & Width / 2), true,
                 [&](int i) { return shuffle_xor(words[i], Width - 1); });
    merge_in_warp<Width / 4>(words);
}

// Sorts the words of the first `threads`, which are whole warps. `room` holds twice as many words, and the
// steps across warps use its halves in turns. Passes barriers.
template <class Word, int N>
DEVICE void sort_across_block(Word (&words)[N], uint32_t threads, Word *room) {
    const uint32_t own = opaque(threadIdx.x);
    const bool takes_part = uniform(uint32_t{own < threads});
    uint32_t half = 0;
    if (takes_part) sort_across_warp(words);
    KEEP_ROLLED for (uint32_t gap = WARP_THREADS; gap < threads; gap *= 2) {
        KEEP_ROLLED for (uint32_t mask = 2 * gap - 1; mask >= WARP_THREADS; mask = 1u << top_bit(mask) >> 1) {
            const uint32_t partner = own ^ mask;
            half = N * threads - half;
            if (takes_part) {
                UNROLL for (int i = 0; i < N; i++) room[half + N * own + i] = words[i];
            }
            __syncthreads();
            if (!takes_part || partner >= threads) continue;
            meet_partner(words, own < partner, mask % 2, [&](int i) { return room[half + N * partner + i]; });
        }
        if (takes_part) merge_in_warp<WARP_THREADS / 2>(words);
    }
}
