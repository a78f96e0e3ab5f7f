// Bitonic networks over a block's tile. Items are blocked: the narrowest steps stay in a thread's registers,
// wider ones cross the warp by shuffle, and the widest go through shared memory.
#pragma once

#include <string.h>

#include "warp/collectives.cuh"

// A tile in shared memory. Its 16-byte vectors are swizzled, so that both striped and blocked access are free
// of bank conflicts.
template <class Item, int N>
struct TileArray {
    static constexpr uint32_t per_vector = sizeof(uint4) / sizeof(Item), vectors_per_thread = N / per_vector;
    static_assert(vectors_per_thread == 4 || vectors_per_thread == 8, "the swizzle suits these sizes");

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

    // `first` is a multiple of per_vector.
    template <int Count>
    DEVICE void load(Item (&into)[Count], uint32_t first) const {
        UNROLL for (uint32_t i = 0; i < Count; i += per_vector) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(&(*this)[first + i]);
            memcpy(&into[i], &vector, sizeof vector);
        }
    }

    DEVICE void store(const Item (&from)[N], uint32_t first) const {
        UNROLL for (uint32_t i = 0; i < N; i += per_vector) {
            uint4 vector;
            memcpy(&vector, &from[i], sizeof vector);
            *reinterpret_cast<uint4 *>(&(*this)[first + i]) = vector;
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

// Slots from `length` on are padding. Warps that hold nothing else only pass the barriers, and need not exist.
template <class Item, int N>
struct BlockNetwork {
    TileArray<Item, N> tile;
    const uint32_t &length;

    DEVICE bool has_items(uint32_t thread) const { return thread / WARP_THREADS * WARP_THREADS * N < length; }

    // One step against thread ^ mask. The block's own part of `tile` is free again afterwards.
    template <bool Mirrored>
    DEVICE void exchange(Item (&items)[N], uint32_t mask) const {
        constexpr int per_vector = TileArray<Item, N>::per_vector;
        if (mask < WARP_THREADS) {
            if (has_items(opaque(threadIdx.x))) exchange_in_warp<Mirrored>(items, mask);
            return;
        }
        const uint32_t partner = opaque(threadIdx.x) ^ mask;
        const bool compares = has_items(opaque(threadIdx.x)) && has_items(partner);
        if (compares) tile.store(items, blocked_slot<N>());
        __syncthreads();
        if (compares) {
            UNROLL for (int first = 0; first < N; first += per_vector) {
                Item others[per_vector];
                tile.load(others, partner * N + first);
                UNROLL for (int i = 0; i < per_vector; i++) {
                    Item &mine = items[Mirrored ? N - 1 - first - i : first + i];
                    mine = keep_side(partner > threadIdx.x, mine, others[i]);
                }
            }
        }
        __syncthreads();
    }

    // Steps with gaps from `gap` (at least N) down to `last_gap`. A stage's first step is mirrored, which
    // lets both of its halves be ascending.
    DEVICE void merge(Item (&items)[N], uint32_t gap, bool mirrored, uint32_t last_gap = 1) const {
        if (mirrored) {
            exchange<true>(items, 2 * gap / N - 1);
            gap /= 2;
        }
        KEEP_ROLLED for (; gap >= greater<uint32_t>(N, last_gap); gap /= 2) exchange<false>(items, gap / N);
        if (has_items(opaque(threadIdx.x))) merge_in_thread(items, last_gap);
    }

    // Sorts each aligned group of `width` slots, a power of two.
    DEVICE void sort(Item (&items)[N], uint32_t width) const {
        if (has_items(opaque(threadIdx.x))) sort_in_thread(items, width);
        KEEP_ROLLED for (uint32_t gap = N; gap < width; gap *= 2) merge(items, gap, true);
    }
};
