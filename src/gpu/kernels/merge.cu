// Several steps of a bitonic merge over long rows, in place. A block takes a tile that is closed under those
// steps, so one read and one write serve them all.
#include "block/network.cuh"
#include "thread/key.cuh"

// A slot's high `steps` bits are the position bits that the steps compare. Its low bits are the position's
// lowest, which keeps access coalesced. The position bits between them number the tile.
template <int N>
struct MergeTile {
    const merge_params &params;
    uint64_t lower_start, upper_start;
    uint32_t row, low_bits, half;

    DEVICE MergeTile(const merge_params &launch, uint32_t index) : params(launch), half(blockDim.x * N / 2) {
        row = index / params.row_tiles;
        const uint64_t tile = index - row * params.row_tiles;
        low_bits = bit_length(half) - params.steps;
        const uint32_t middle_bits = params.shift - low_bits;
        const uint64_t middle_mask = (uint64_t{1} << middle_bits) - 1;
        lower_start = tile >> middle_bits << (params.shift + params.steps) | (tile & middle_mask) << low_bits;
        // A mirrored step inverts every lower bit, those between included.
        upper_start = params.mirrored ? lower_start ^ middle_mask << low_bits : lower_start;
    }

    // Rises with the slot, so the slots beyond the row are the last.
    DEVICE uint64_t position(uint32_t slot) const {
        const uint64_t start = slot < half ? lower_start : upper_start;
        return start + (slot & ((1u << low_bits) - 1)) + (slot >> low_bits) * (uint64_t{1} << params.shift);
    }

    // Calls body(item, position) for each of this thread's striped slots within the row.
    template <class Body>
    DEVICE void for_items(Body body) const {
        const uint32_t first = striped_slot<N>(0);
        UNROLL for (int i = 0; i < N; i++) {
            const uint64_t at = position(first + i * WARP_THREADS);
            if (at < params.length) body(i, at);
        }
    }

    template <class Item>
    DEVICE void merge(Item (&items)[N]) const {
        const TileArray<Item, N> tile{shared_at<Item>(0)};
        tile.striped_to_blocked(items);
        const uint32_t slots = 2 * half;
        BlockNetwork<Item, N>{tile, slots}.merge(items, half, params.mirrored, 1u << low_bits);
        tile.blocked_to_striped(items);
    }
};

template <class Word>
DEVICE void merge_keys(const merge_params &params) {
    constexpr int N = ITEMS_PER_THREAD;
    wait_for_previous_kernel();
    const ReversibleRanker<Word> ranker(params.order);
    for (uint32_t index = blockIdx.x; index < params.rows * params.row_tiles; index += gridDim.x) {
        const MergeTile<N> tile(params, index);
        if (tile.lower_start >= params.length) continue;
        Word keys[N];
        UNROLL for (Word &key : keys) key = ranker.key_of(ranker.all);
        with_key_word<Word>(params.keys.width, [&](auto word) {
            const auto *const row = segment_start<decltype(word)>(params.keys, tile.row, 0);
            tile.for_items([&](int i, uint64_t at) { keys[i] = row[at]; });
        });
        UNROLL for (Word &key : keys) key = ranker.rank_of(key);
        tile.merge(keys);

        with_key_word<Word>(params.keys.width, [&](auto word) {
            using Key = decltype(word);
            Key *const row = segment_start<Key>(params.keys, tile.row, 0);
            tile.for_items([&](int i, uint64_t at) { row[at] = static_cast<Key>(ranker.key_of(keys[i])); });
        });
    }
}

// Stands for an item while the network runs. The tag is its index, if it has one, above its slot.
struct alignas(16) TaggedRank {
    static constexpr uint32_t slot_bits = 14;

    uint64_t rank, tag;

    DEVICE uint32_t slot() const { return tag & ((1u << slot_bits) - 1); }
    DEVICE bool operator<(const TaggedRank &other) const {
        return rank < other.rank || (rank == other.rank && tag < other.tag);
    }
};

DEVICE TaggedRank shuffle_xor(TaggedRank item, uint32_t mask) {
    const uint64_t rank = shuffle_xor(item.rank, mask);
    return {rank, shuffle_xor(item.tag, mask)};
}

// Reorders the tile's part of `array`. Only this block touches that part, so one barrier makes it safe in
// place.
template <int N>
DEVICE void follow_tags(const column &array, const MergeTile<N> &tile, const uint32_t (&origins)[N]) {
    if (!array.base) return;
    with_word(array.width, [&](auto word) {
        auto *const row = segment_start<decltype(word)>(array, tile.row, 0);
        decltype(word) moved[N] = {};
        tile.for_items([&](int i, uint64_t) { moved[i] = row[tile.position(origins[i])]; });
        __syncthreads();
        tile.for_items([&](int i, uint64_t at) { row[at] = moved[i]; });
    });
}

KERNEL(merge_items, merge_params, 512, 1) {
    constexpr int N = TAGGED_PER_THREAD;
    wait_for_previous_kernel();
    const Ranker<uint64_t> rank_of(params.order);
    for (uint32_t index = blockIdx.x; index < params.rows * params.row_tiles; index += gridDim.x) {
        const MergeTile<N> tile(params, index);
        if (tile.lower_start >= params.length) continue;
        TaggedRank items[N];
        UNROLL for (TaggedRank &item : items) item = {UINT64_MAX, UINT64_MAX};
        with_word<1, 8>(params.keys.width, [&](auto word) {
            const auto *const row = segment_start<decltype(word)>(params.keys, tile.row, 0);
            tile.for_items([&](int i, uint64_t at) { items[i] = {rank_of(row[at]), striped_slot<N>(i)}; });
        });
        if (params.indices.base) {
            with_word<4, 8>(params.indices.width, [&](auto word) {
                const auto *const row = segment_start<decltype(word)>(params.indices, tile.row, 0);
                tile.for_items(
                    [&](int i, uint64_t at) { items[i].tag |= uint64_t{row[at]} << TaggedRank::slot_bits; });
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

KERNEL(merge_keys_32, merge_params, 512, 2) { merge_keys<uint32_t>(params); }
KERNEL(merge_keys_64, merge_params, 256, 2) { merge_keys<uint64_t>(params); }
