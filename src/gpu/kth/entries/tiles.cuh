// A thread's items of one tile: keys of a row, or entries of a list.
//
// These kernels are bound by their instructions, not by memory. So a thread tests all its items of a tile
// into one mask, with a bit for each.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/entries.cuh"
#include "gpu/device/masks.cuh"
#include "gpu/kth/entries/params.h"

template <class Bits>
constexpr int TILE_ITEMS = STREAM_TILE_SIZE / sizeof(Bits);

template <class Bits, class Entry>
DEVICE Bits key_of(Entry entry) {
    return static_cast<Bits>(entry >> 8 * sizeof(Bits));
}

template <class Entry>
DEVICE EntryRange<Entry> all_entries() {
    return {0, NO_ENTRY<Entry> - 1};
}

template <int N>
constexpr uint32_t ALL_ITEMS = (1u << N) - 1;

// The mask of a thread's first `count` items; `count` may lie outside [0, N]. Without opaque(), a test for
// ALL_ITEMS becomes a test of the clamped count, which ptxas 13.0 gets wrong on sm_90 by fusing it with the
// clamp.
template <int N>
DEVICE uint32_t first_items(int count) {
    return opaque((1u << greater(lesser(count, N), 0)) - 1);
}

// A thread's keys of a tile, which lie a warp's width apart.
template <class Bits>
struct KeyTile {
    using Entry = EntryOf<Bits>;
    static constexpr int N = TILE_ITEMS<Bits>;

    Bits ordered[N];
    uint32_t first;  // position
    uint32_t held;   // the items that exist
    bool may_have_nans = false;

    DEVICE Bits key(int i) const { return ordered[i]; }
    DEVICE Entry entry(int i) const { return make_entry<Bits>(ordered[i], first + i * WARP_THREADS); }

    // The bound's position matters only to the few threads whose items lie on both sides of it. For the
    // others, one comparison of keys decides.
    DEVICE uint32_t below(Entry bound) const {
        const Bits its_key = key_of<Bits>(bound);
        const auto position = static_cast<uint32_t>(lesser<Bits>(static_cast<Bits>(bound), INT32_MAX));
        const uint32_t earlier =
            first_items<N>((static_cast<int>(position - first) - 1) / WARP_THREADS + (position > first));
        uint32_t mask = keys_at_most(ordered, its_key - (earlier == 0));
        if (its_key == 0) mask &= earlier;
        if (its_key && earlier && earlier != ALL_ITEMS<N>)
            mask &= earlier | keys_at_most(ordered, its_key - 1);
        return mask & held;
    }

    DEVICE uint32_t within(EntryRange<Entry> range) const {
        return below(range.high + 1) & ~below(range.low);
    }
};

template <class Bits, int Items>
struct EntryTile {
    using Entry = EntryOf<Bits>;
    static constexpr int N = Items;

    Entry entries[N];  // NO_ENTRY where there is none

    DEVICE Bits key(int i) const { return key_of<Bits>(entries[i]); }
    DEVICE Entry entry(int i) const { return entries[i]; }

    DEVICE uint32_t below(Entry bound) const {
        return mask_where<N>([&](int i) { return entries[i] < bound; });
    }

    DEVICE uint32_t within(EntryRange<Entry> range) const {
        return mask_where<N>([&](int i) { return range.holds(entries[i]); });
    }

    // The tile that begins at `start`, of a list that ends at `end`.
    DEVICE void load(const Entry *list, uint32_t start, uint32_t end) {
        const Entry *const own = list + start + striped_slot<N>(0);
        const StripedPrefix<N> holds(end - start);
        UNROLL for (int i = 0; i < N; i++) entries[i] = holds(i) ? own[i * WARP_THREADS] : NO_ENTRY<Entry>;
    }
};

// Adds the chosen items' keys to some bounds.
template <class Tile, class Bits>
DEVICE void add_keys(Bounds<Bits> &bounds, const Tile &tile, uint32_t chosen) {
    if (chosen == ALL_ITEMS<Tile::N>) {
        UNROLL for (int i = 0; i < Tile::N; i++) bounds.add(tile.key(i));
    } else if (chosen) {
        UNROLL for (int i = 0; i < Tile::N; i++) {
            if (chosen >> i & 1) bounds.add(tile.key(i));
        }
    }
}

// The part of `range` that has such keys, and positions from `first` to `last`. It is empty if the bounds
// are.
template <class Bits, class Entry>
DEVICE EntryRange<Entry> within_keys(EntryRange<Entry> range, Bounds<Bits> keys, uint32_t first,
                                     uint32_t last) {
    if (keys.low > keys.high) return {NO_ENTRY<Entry>, 0};
    return {greater(range.low, make_entry<Bits>(keys.low, first)),
            lesser(range.high, make_entry<Bits>(keys.high, last))};
}

// Writes the chosen items to a list from `slot` on, unless some would lie beyond its capacity.
template <class Tile, class Entry>
DEVICE void list_chosen(const Tile &tile, uint32_t chosen, Entry *list, uint32_t slot, uint32_t capacity) {
    if (!chosen || slot + __popc(chosen) > capacity) return;
    UNROLL for (int i = 0; i < Tile::N; i++) {
        if (chosen >> i & 1) list[slot++] = tile.entry(i);
    }
}
