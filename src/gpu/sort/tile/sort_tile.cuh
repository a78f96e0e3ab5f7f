// Sorts one tile on chip: loads its items, finds their order, and writes them out in it.
//
// A Tile tells where the items lie and where they go. It is a Shape (see packed/state.cuh), it has the
// members of TileDefaults, and:
//   sources<Word>(column), targets<Word>(column)  return a function from a StripedItem to its address
//   first_index(item)                             is the index of the first item of that item's segment
#pragma once

#include "gpu/sort/tile/keys_only.cuh"
#include "gpu/sort/tile/packed/sort.cuh"

// One of a thread's striped items. Its slot is kept in two parts, so that the constant one folds into
// addresses.
struct StripedItem {
    int number;
    uint32_t first_slot;

    DEVICE uint32_t slot() const { return first_slot + number * WARP_THREADS; }

    template <class Word>
    DEVICE Word *in(Word *tile) const {
        return tile + first_slot + number * WARP_THREADS;
    }
};

template <class Word>
DEVICE auto striped_from(Word *tile) {
    return [own = opaque(tile + striped_slot<ITEMS_PER_THREAD>(0))](StripedItem item) {
        return own + item.number * WARP_THREADS;
    };
}

// Keys that lie in memory as they are.
template <class Bits>
struct FullWidth {
    DEVICE column as_stored(column keys) const { return keys; }
    DEVICE Bits widen(Bits stored) const { return stored; }
};

// What a Tile does unless it hides these members with its own.
struct TileDefaults {
    static constexpr bool carries_indices = false;  // its values may be 32-bit indices for an int64 output

    static DEVICE bool needs_sorting() { return true; }
    static DEVICE const item_columns &target(const tile_params &params) { return params.target; }

    template <class Bits>
    static DEVICE FullWidth<Bits> key_storage(const tile_params &) {
        return {};
    }
};

// One segment that fills the start of the tile.
struct SingleShape : TileDefaults {
    static constexpr bool single = true;

    uint32_t length, position_bits;

    DEVICE explicit SingleShape(uint32_t items) : length(items), position_bits(bit_length(items - 1)) {}
    DEVICE StripedPrefix<ITEMS_PER_THREAD> striped_items() const {
        return StripedPrefix<ITEMS_PER_THREAD>(length);
    }
    DEVICE bool holds(uint32_t slot) const { return slot < length; }

    template <class Body>
    DEVICE void for_groups(Body body) const {
        for_held_groups<ITEMS_PER_THREAD>(length, body);
    }
};

// A segment that lies in one piece.
struct WholeSegment : SingleShape {
    uint64_t row, start;

    DEVICE WholeSegment(uint64_t its_row, uint64_t its_start, uint32_t items)
        : SingleShape(items), row(its_row), start(its_start) {}
    DEVICE uint64_t first_index(StripedItem) const { return start; }

    template <class Word>
    DEVICE auto targets(const column &array) const {
        return striped_from(segment_start<Word>(array, row, start));
    }

    template <class Word>
    DEVICE auto sources(const column &array) const {
        return targets<const Word>(array);
    }
};

// Many short segments, each padded to 2^position_bits slots. Segments has length(k), start(k) and
// addresses<Word>(column, bits), a function from a slot to its item's address.
template <class Segments>
struct ShortSegments : TileDefaults {
    static constexpr bool single = false;

    Segments segments;
    uint32_t length, position_bits;
    uint32_t held = 0, held_by_warp;  // a bit an item

    DEVICE ShortSegments(Segments listed, uint32_t count, uint32_t bits)
        : segments(listed), length(count << bits), position_bits(bits) {
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) {
            held |= uint32_t{holds(striped_slot<ITEMS_PER_THREAD>(i))} << i;
        }
        held_by_warp = warp_or(held);
    }

    // Calls body(item, twin) for each pair of stripes, half the warp's slots apart, in which the warp holds
    // anything. One test serves both, since segments of equal length leave both empty or neither.
    template <class Body>
    DEVICE void for_twin_stripes(Body body) const {
        constexpr int HALF = ITEMS_PER_THREAD / 2;
        UNROLL for (int i = 0; i < HALF; i++) {
            if (held_by_warp & (1u | 1u << HALF) << i) body(i, i + HALF);
        }
    }

    DEVICE uint32_t position(uint32_t slot) const { return slot & ((1u << position_bits) - 1); }
    DEVICE bool holds(uint32_t slot) const {
        return slot < length && position(slot) < segments.length(slot >> position_bits);
    }
    DEVICE auto striped_items() const {
        return [items = opaque(held)](int item) -> bool { return items >> item & 1; };
    }

    template <class Body>
    DEVICE void for_groups(Body body) const {
        const auto holds_item = striped_items();
        UNROLL for (int first = 0; first < ITEMS_PER_THREAD; first += ITEM_GROUP) body(first, holds_item);
    }

    DEVICE uint64_t first_index(StripedItem item) const {
        return segments.start(item.slot() >> position_bits);
    }

    template <class Word>
    DEVICE auto targets(const column &array) const {
        return [address_of = segments.template addresses<Word>(array, position_bits)](StripedItem item) {
            return address_of(item.slot());
        };
    }

    template <class Word>
    DEVICE auto sources(const column &array) const {
        return targets<const Word>(array);
    }
};

// Calls body(item) for each of this thread's striped items that the tile holds.
template <class Tile, class Body>
DEVICE void for_held_items(const Tile &tile, Body body) {
    const uint32_t first_slot = striped_slot<ITEMS_PER_THREAD>(0);
    tile.for_groups([&](int first, auto holds) {
        UNROLL for (int i = first; i < first + ITEM_GROUP; i++) {
            if (holds(i)) body(StripedItem{i, first_slot});
        }
    });
}

// Stages this thread's striped keys, and returns the range of their ordered bits.
template <class Bits, class Shape>
DEVICE KeyRange<Bits> stage_keys(Bits *staged, const Bits (&keys)[ITEMS_PER_THREAD], const key_order &order,
                                 const Shape &shape) {
    Bits *const own = staged + striped_slot<ITEMS_PER_THREAD>(0);
    UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) own[i * WARP_THREADS] = keys[i];
    KeyRangeBuilder<Bits> range;
    OrderedBits<Bits>{order}.with_fastest_form([&](auto to_ordered) {
        if constexpr (Shape::single) {
            for_held_items(shape, [&](StripedItem item) { range.add(to_ordered(keys[item.number])); });
        } else {
            shape.for_twin_stripes([&, holds = shape.striped_items()](int item, int twin) {
                if (holds(item)) range.add(to_ordered(keys[item]));
                if (holds(twin)) range.add(to_ordered(keys[twin]));
            });
        }
    });
    return range.finish();
}

// Stages the keys, starts staging the values, and returns the range of this thread's ordered bits.
template <class Bits, class Tile>
DEVICE KeyRange<Bits> load_tile(const tile_params &params, const Tile &tile) {
    if (!warp_has_slots<ITEMS_PER_THREAD>(tile.length)) return {};
    if (params.source.values.base) {
        with_word(params.source.values.width, [&](auto word) {
            using Value = decltype(word);
            Value *const own = shared_at<Value>(
                opaque(params.shared.values + striped_slot<ITEMS_PER_THREAD>(0) * uint32_t{sizeof(Value)}));
            const auto source_of = tile.template sources<Value>(params.source.values);
            for_held_items(tile, [&](StripedItem item) {
                copy_to_shared(own + item.number * WARP_THREADS, source_of(item));
            });
        });
    }
    const auto storage = Tile::template key_storage<Bits>(params);
    const column source = storage.as_stored(params.source.keys);
    Bits keys[ITEMS_PER_THREAD];
    with_key_bits<Bits>(source.width, [&](auto word) {
        UNROLL for (Bits &key : keys) key = 0;
        const auto source_of = tile.template sources<decltype(word)>(source);
        for_held_items(tile, [&](StripedItem item) { keys[item.number] = *source_of(item); });
        UNROLL for (Bits &key : keys) key = storage.widen(static_cast<decltype(word)>(key));
    });
    return stage_keys(shared_at<Bits>(params.shared.keys), keys, params.order, tile);
}

// Stores staged(item) for each item that the tile holds, with several reads of shared memory in flight.
template <class Tile, class TargetOf, class Staged>
DEVICE void store_held(const Tile &tile, TargetOf target_of, Staged staged) {
    const uint32_t first_slot = striped_slot<ITEMS_PER_THREAD>(0);
    tile.for_groups([&](int first, auto holds) {
        decltype(staged(0)) words[ITEM_GROUP] = {};
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            if (holds(first + i)) words[i] = staged(first + i);
        }
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            if (holds(first + i)) *target_of(StripedItem{first + i, first_slot}) = words[i];
        }
    });
}

// Writes to each of this thread's striped slots the item that is staged at its origin.
template <class Bits, class Tile>
DEVICE void store_tile(const tile_params &params, const item_columns &target, const Tile &tile,
                       const Packed &origins) {
    if (target.keys.base) {
        const Bits *const keys = shared_at<Bits>(params.shared.keys);
        with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(target.keys.width, [&](auto word) {
            using Key = decltype(word);
            store_held(tile, tile.template targets<Key>(target.keys),
                       [&](int item) { return static_cast<Key>(keys[origins[item]]); });
        });
    }
    if (target.values.base) {
        const uint32_t width = Tile::carries_indices ? params.source.values.width : target.values.width;
        with_value_words(width, target.values.width, [&](auto word, auto target_word) {
            const auto *const values = shared_at<decltype(word)>(params.shared.values);
            store_held(tile, tile.template targets<decltype(target_word)>(target.values),
                       [&](int item) { return values[origins[item]]; });
        });
    }
    if (params.indices.base) {
        const uint32_t position_mask = Tile::single ? ~0u : (1u << tile.position_bits) - 1;
        with_word<4, 8>(params.indices.width, [&](auto word) {
            using Index = decltype(word);
            const auto target_of = tile.template targets<Index>(params.indices);
            for_held_items(tile, [&](StripedItem item) {
                *target_of(item) =
                    static_cast<Index>(tile.first_index(item) + (origins[item.number] & position_mask));
            });
        });
    }
}

// Every item is on chip before any is written, so the target may be the source. before_stores() runs after
// the last barrier. A barrier must come between two calls.
template <class Bits, class Tile, class BeforeStores>
DEVICE void sort_tile(const tile_params &params, const Tile &tile, BeforeStores before_stores) {
    uint32_t *const scan_storage = shared_at<uint32_t>(params.shared.scan_storage);
    const KeyRange<Bits> range = over_block(load_tile<Bits>(params, tile), scan_storage);
    const PackedSort<Bits, Tile> sort{params.order,
                                      tile,
                                      shared_at<Bits>(params.shared.keys),
                                      PackedTile{shared_at<uint32_t>(params.shared.packed)},
                                      scan_storage,
                                      *shared_at<SortNotes<Bits>>(params.shared.notes)};
    if (tile.needs_sorting() && range.differing) {
        sort_packed(sort, range, std::is_same_v<Tile, WholeSegment> && params.networks_only);
    } else {
        sort.keep_order();
    }
    wait_for_copies();
    __syncthreads();
    before_stores();

    if (sort.warp_has_items()) {
        Packed origins;
        const auto words = sort.tile.striped();
        const uint32_t first_slot = striped_slot<ITEMS_PER_THREAD>(0);
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) {
            const uint32_t slot = first_slot + i * WARP_THREADS;
            origins[i] = sort.origin(words[i], slot);
        }
        store_tile<Bits>(params, tile.target(params), tile, origins);
    }
}

template <class Bits, class Tile>
DEVICE void sort_tile(const tile_params &params, const Tile &tile) {
    sort_tile<Bits>(params, tile, [] {});
}

// A shortcut for a single segment of 32-bit integers that carry nothing. It leaves their ordered bits sorted
// in the packed tile.
template <class Tile>
DEVICE void sort_integers(const tile_params &params, const Tile &tile) {
    const auto flip = static_cast<uint32_t>(params.order.flip);
    const auto source_of = tile.template sources<uint32_t>(params.source.keys);
    Packed words = {};
    for_held_items(tile, [&](StripedItem item) { words[item.number] = *source_of(item); });
    UNROLL for (uint32_t &word : words) word ^= flip;
    const PackedTile sorted{shared_at<uint32_t>(params.shared.packed)};
    sort_words(words, {sorted, shared_at<uint32_t>(params.shared.keys),
                       shared_at<uint32_t>(params.shared.scan_storage), tile.length});
    store_held(tile, tile.template targets<uint32_t>(params.target.keys),
               [own = sorted.striped(), flip](int item) { return own[item] ^ flip; });
}

template <class Bits, class Tile>
DEVICE void sort_segment(const tile_params &params, const Tile &tile) {
    sizeof(Bits) == 4 && params.integers_only ? sort_integers(params, tile) : sort_tile<Bits>(params, tile);
}
