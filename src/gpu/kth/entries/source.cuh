// Reads a row of keys, or a list that an earlier step has made of it, as entries.
#pragma once

#include "gpu/kth/entries/params.h"
#include "gpu/top_k/stream/select.cuh"

template <class Entry>
DEVICE EntryRange<Entry> all_entries() {
    return {0, NO_ENTRY<Entry> - 1};
}

// A warp's part of a tile of keys. A thread's keys lie a warp's width apart.
template <class Bits>
struct KeyTile {
    static constexpr int N = STREAM_TILE_SIZE / sizeof(Bits);

    Bits ordered[N];
    uint32_t first;  // this thread's first position

    DEVICE EntryOf<Bits> entry(int i) const { return make_entry<Bits>(ordered[i], first + i * WARP_THREADS); }

    // The entry as if it lay first in its warp's part. These order like the entries, except that the ties
    // within a part stay together, and they compare in one instruction fewer.
    DEVICE EntryOf<Bits> coarse_entry(int i) const {
        return make_entry<Bits>(ordered[i], first & ~(WARP_THREADS - 1u));
    }
};

template <class Entry>
struct EntryTile {
    static constexpr int N = STREAM_TILE_SIZE / sizeof(Entry);

    Entry entries[N];

    DEVICE Entry entry(int i) const { return entries[i]; }
    DEVICE Entry coarse_entry(int i) const { return entries[i]; }
};

template <class Bits>
struct Source {
    using Entry = EntryOf<Bits>;
    static constexpr int LEAST_WIDTH = sizeof(Bits) == 8 ? 8 : 1;

    const key_order &order;
    const void *first;  // in global or shared memory
    uint32_t width;     // of a key, or of an entry
    uint32_t length;    // less than 2^31

    DEVICE bool is_list() const { return width == sizeof(Entry); }
    DEVICE uint32_t tile_length() const {
        return blockDim.x * (is_list() ? EntryTile<Entry>::N : KeyTile<Bits>::N);
    }

    DEVICE void become_list(const Entry *entries, uint32_t count) {
        first = entries;
        width = sizeof(Entry);
        length = count;
    }

    // Calls use(i, entry) for each of Count indices that lies in the source, with all loads in flight
    // together.
    template <int Count, class Index, class Use>
    DEVICE void gather(Index index, Use use) const {
        Entry entries[Count];
        if (is_list()) {
            UNROLL for (int i = 0; i < Count; i++) {
                entries[i] = index(i) < length ? static_cast<const Entry *>(first)[index(i)] : 0;
            }
        } else {
            Bits keys[Count];
            load_keys(keys, index, [&](int i) { return index(i) < length; });
            UNROLL for (int i = 0; i < Count; i++) entries[i] = make_entry<Bits>(keys[i], index(i));
        }
        UNROLL for (int i = 0; i < Count; i++) {
            if (index(i) < length) use(i, entries[i]);
        }
    }

    // One block visits all entries.
    template <class Visit>
    DEVICE void for_each(Visit visit) const {
        constexpr int IN_FLIGHT = 4;
        KEEP_ROLLED for (uint32_t own = opaque(threadIdx.x); own < length; own += IN_FLIGHT * blockDim.x) {
            gather<IN_FLIGHT>([&](int i) { return own + i * blockDim.x; },
                              [&](int, Entry entry) { visit(entry); });
        }
    }

    // Loads the tile of keys at `start`. Returns a bit for each of this thread's items that exists.
    DEVICE uint32_t load(KeyTile<Bits> &tile, uint32_t start) const {
        constexpr int N = KeyTile<Bits>::N;
        tile.first = start + striped_slot<N>(0);
        const auto index = [&](int i) { return size_t{tile.first} + i * WARP_THREADS; };
        if (length - start >= tile_length()) {
            load_keys(tile.ordered, index, [](int) { return true; });
            return (1u << N) - 1;
        }
        const StripedPrefix<N> holds(length - start);
        load_keys(tile.ordered, index, holds);
        return held_items<N>(holds);
    }

    DEVICE uint32_t load(EntryTile<Entry> &tile, uint32_t start) const {
        constexpr int N = EntryTile<Entry>::N;
        const Entry *const own = static_cast<const Entry *>(first) + start + striped_slot<N>(0);
        const StripedPrefix<N> holds(length - start);
        UNROLL for (int i = 0; i < N; i++) tile.entries[i] = holds(i) ? own[i * WARP_THREADS] : 0;
        return held_items<N>(holds);
    }

private:
    template <int N>
    static DEVICE uint32_t held_items(StripedPrefix<N> holds) {
        return (1u << greater(lesser(holds.count(), N), 0)) - 1;
    }

    template <int N, class Index, class Holds>
    DEVICE void load_keys(Bits (&ordered)[N], Index index, Holds holds) const {
        with_word<LEAST_WIDTH, sizeof(Bits)>(width, [&](auto word) {
            const auto *const keys = static_cast<const decltype(word) *>(first);
            UNROLL for (int i = 0; i < N; i++) ordered[i] = holds(i) ? keys[index(i)] : 0;
        });
        const OrderedBits<Bits> to_ordered(order);
        UNROLL for (Bits &key : ordered) key = to_ordered(key);
    }
};

// Appends the chosen items of a block's tile to a list, in no order. `before` is how many the block's lower
// threads have chosen, and reserve(), which one thread calls, returns where the block's begin. Those beyond
// the capacity are dropped. It passes one barrier, and `note` may be reused after another.
template <class Tile, class Entry, class Reserve>
DEVICE void append_chosen(const Tile &tile, uint32_t chosen, uint32_t before, Entry *list, uint32_t capacity,
                          uint32_t &note, Reserve reserve) {
    if (threadIdx.x == 0) note = reserve();
    __syncthreads();
    const uint32_t start = note + before;
    if (!chosen || start + __popc(chosen) > capacity) return;
    Entry *next = list + start;
    UNROLL for (int i = 0; i < Tile::N; i++) {
        if (chosen >> i & 1) *next++ = tile.entry(i);
    }
}
