// Several steps of a bitonic merge over long rows, in place. A block takes a tile that is closed under those
// steps, so one read and one write serve them all.
#include "gpu/device/block_network.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/bitonic/params.h"

// A slot's high `steps` bits are the position bits that the steps compare. Its low bits are the position's
// lowest, which keeps access coalesced. The position bits between them number the tile.
template <int N>
struct MergeTile {
    const merge_params &params;
    uint64_t lower_start, upper_start;
    uint32_t row, low_bits, slots;

    DEVICE MergeTile(const merge_params &launch, uint32_t index) : params(launch), slots(blockDim.x * N) {
        row = params.rows == 1 ? 0 : index / params.row_tiles;
        const uint64_t tile = index - row * params.row_tiles;
        low_bits = top_bit(slots) - params.steps;
        const uint32_t middle_bits = params.shift - low_bits;
        const uint64_t middle_mask = (uint64_t{1} << middle_bits) - 1;
        lower_start = tile >> middle_bits << (params.shift + params.steps) | (tile & middle_mask) << low_bits;
        // A mirrored step inverts every lower bit, those between included.
        upper_start = params.mirrored ? lower_start ^ middle_mask << low_bits : lower_start;
    }

    // Rises with the slot, so the slots beyond the row are the last.
    DEVICE uint64_t position(uint32_t slot) const {
        const uint64_t start = slot < slots / 2 ? lower_start : upper_start;
        return start + (slot & ((1u << low_bits) - 1)) + (uint64_t{slot >> low_bits} << params.shift);
    }

    // Calls body(item, element) for each of this thread's striped slots within the row.
    template <class Word, class Body>
    DEVICE void for_items(const column &array, Body body) const {
        const uint64_t first = position(striped_slot<N>(0));
        Word *const own = segment_start<Word>(array, row, first);
        if (position(slots - 1) < params.length) {
            UNROLL for (int i = 0; i < N; i++) body(i, own[params.stripe_offsets[i]]);
        } else {
            UNROLL for (int i = 0; i < N; i++) {
                if (first + params.stripe_offsets[i] < params.length) body(i, own[params.stripe_offsets[i]]);
            }
        }
    }

    template <class Item>
    DEVICE void merge(Item (&items)[N]) const {
        const TileArray<Item, N> tile{shared_at<Item>(0)};
        tile.striped_to_blocked(items);
        BlockNetwork<Item, N>{tile, slots}.merge(items, slots / 2, params.mirrored, 1u << low_bits);
        tile.blocked_to_striped(items);
    }
};

// Keys that carry nothing go through the network themselves. With Sorts, it sorts each tile from the source.
template <class Bits, bool Sorts>
DEVICE void merge_keys(const merge_params &params) {
    constexpr int N = ITEMS_PER_THREAD;
    wait_for_previous_kernel();
    const ReversibleBits<Bits> ordering(params.order);
    for (uint32_t index = blockIdx.x; index < params.rows * params.row_tiles; index += gridDim.x) {
        const MergeTile<N> tile(params, index);
        if (tile.lower_start >= params.length) continue;
        Bits keys[N];
        with_key_bits<Bits>(params.keys.width, [&](auto word) {
            UNROLL for (Bits &key : keys) key = ordering.key_of(ordering.all);
            tile.template for_items<decltype(word)>(Sorts ? params.source : params.keys,
                                                    [&](int i, auto key) { keys[i] = key; });
        });
        ordering.to_ordered(keys);
        if constexpr (Sorts) {
            const TileArray<Bits, N> staged{shared_at<Bits>(0)};
            staged.striped_to_blocked(keys);
            BlockNetwork<Bits, N>{staged, tile.slots}.sort(keys, tile.slots);
            staged.blocked_to_striped(keys);
        } else {
            tile.merge(keys);
        }
        ordering.to_keys(keys);
        with_key_bits<Bits>(params.keys.width, [&](auto word) {
            using Key = decltype(word);
            tile.template for_items<Key>(params.keys,
                                         [&](int i, Key &key) { key = static_cast<Key>(keys[i]); });
        });
    }
}

// Stands for an item while the network runs. The tag is its index, if it has one, above its slot.
struct alignas(16) TaggedKey {
    static constexpr uint32_t slot_bits = 14;

    uint64_t ordered, tag;

    DEVICE uint32_t slot() const { return tag & ((1u << slot_bits) - 1); }
    DEVICE bool operator<(const TaggedKey &other) const {
        return ordered < other.ordered || (ordered == other.ordered && tag < other.tag);
    }
};

DEVICE TaggedKey shuffle_xor(TaggedKey item, uint32_t mask) {
    const uint64_t ordered = shuffle_xor(item.ordered, mask);
    return {ordered, shuffle_xor(item.tag, mask)};
}

// Reorders the tile's part of `array`. Only this block touches that part, so one barrier makes it safe in
// place.
template <int N>
DEVICE void follow_tags(const column &array, const MergeTile<N> &tile, const uint32_t (&origins)[N]) {
    if (!array.base) return;
    with_word(array.width, [&](auto word) {
        using Word = decltype(word);
        const Word *const row = segment_start<Word>(array, tile.row, 0);
        Word moved[N] = {};
        tile.template for_items<Word>(array,
                                      [&](int i, Word &) { moved[i] = row[tile.position(origins[i])]; });
        __syncthreads();
        tile.template for_items<Word>(array, [&](int i, Word &element) { element = moved[i]; });
    });
}

KERNEL(merge_items, merge_params, 512, 1) {
    constexpr int N = TAGGED_PER_THREAD;
    wait_for_previous_kernel();
    const OrderedBits<uint64_t> to_ordered(params.order);
    for (uint32_t index = blockIdx.x; index < params.rows * params.row_tiles; index += gridDim.x) {
        const MergeTile<N> tile(params, index);
        if (tile.lower_start >= params.length) continue;
        TaggedKey items[N];
        UNROLL for (TaggedKey &item : items) item = {UINT64_MAX, UINT64_MAX};
        with_word<1, 8>(params.keys.width, [&](auto word) {
            tile.for_items<decltype(word)>(params.keys, [&](int i, auto key) {
                items[i] = {to_ordered(key), striped_slot<N>(i)};
            });
        });
        if (params.indices.base) {
            with_word<4, 8>(params.indices.width, [&](auto word) {
                tile.for_items<decltype(word)>(params.indices, [&](int i, uint64_t origin) {
                    items[i].tag |= origin << TaggedKey::slot_bits;
                });
            });
        }
        tile.merge(items);
        uint32_t origins[N];
        UNROLL for (int i = 0; i < N; i++) origins[i] = items[i].slot();
        follow_tags(params.keys, tile, origins);
        follow_tags(params.indices, tile, origins);
        follow_tags(params.payload, tile, origins);
    }
}

KERNEL(merge_keys_32, merge_params, 512, 2) { merge_keys<uint32_t, false>(params); }
KERNEL(merge_keys_64, merge_params, 256, 2) { merge_keys<uint64_t, false>(params); }
KERNEL(sort_key_tiles_32, merge_params, 512, 2) { merge_keys<uint32_t, true>(params); }
KERNEL(sort_key_tiles_64, merge_params, 256, 2) { merge_keys<uint64_t, true>(params); }
