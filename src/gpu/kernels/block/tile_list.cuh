// Walks a list of bucket tiles with the whole grid.
#pragma once

#include "thread/column.cuh"

// Calls body(word) in the block's first threads, once for each 64-bit word of a Struct.
template <class Struct, class Body>
DEVICE void for_own_word(Body body) {
    static_assert(alignof(Struct) == sizeof(uint64_t), "it is made of words");
    constexpr uint32_t words = sizeof(Struct) >> 3;
    static_assert(words <= WARP_THREADS, "the smallest block has a thread for each");
    const uint32_t word = opaque(threadIdx.x);
    if (word < words) body(word);
}

// Starts copying one struct. It is there after wait_for_copies() and a barrier.
template <class Struct>
DEVICE void fetch_struct(Struct *shared, const Struct *global) {
    for_own_word<Struct>([&](uint32_t word) {
        copy_to_shared(reinterpret_cast<uint64_t *>(shared) + word,
                       reinterpret_cast<const uint64_t *>(global) + word);
    });
}

// Calls body(tile, later_tile) for this block's share of `count` tiles, with a barrier between calls. The
// later tile is `look_ahead` further on, or the last. fetch(shared, index) starts bringing a tile's
// description; it is called during the tile before.
template <class Fetch, class Body>
DEVICE void for_tiles(uint32_t count, uint32_t look_ahead, tile_cursor &cursor, Fetch fetch, Body body) {
    const auto fetch_both = [&](uint32_t index, uint32_t end) {
        fetch(&cursor.upcoming[0], index);
        fetch(&cursor.upcoming[1], lesser(index + look_ahead, end - 1));
    };
    if (blockIdx.x >= count) return;
    fetch_both(blockIdx.x, count);
    if (threadIdx.x == 0) {
        cursor.next = blockIdx.x;
        cursor.count = count;
    }
    do {
        wait_for_copies();
        __syncthreads();
        for_own_word<decltype(cursor.tiles)>([&](uint32_t word) {
            reinterpret_cast<uint64_t *>(cursor.tiles)[word] =
                reinterpret_cast<const uint64_t *>(cursor.upcoming)[word];
        });
        if (opaque(threadIdx.x) == 0) cursor.next += gridDim.x;
        __syncthreads();
        if (cursor.next < cursor.count) fetch_both(cursor.next, cursor.count);
        body(cursor.tiles[0], cursor.tiles[1]);
    } while (uniform(uint32_t{cursor.next < cursor.count}));
}

// Asks for a tile's items to be brought to L2. Loads in flight are limited by the little L1 that the shared
// memory leaves, so they run faster when they need not wait for the device's memory. The block's last threads
// do this, while its first look up their own tile's runs.
DEVICE void prefetch_tile(const bucket_tile &tile, const uint16_t *table, const column &keys,
                          const column &values) {
    const uint32_t run = blockDim.x - 1 - opaque(threadIdx.x);
    if (run >= tile.likely_runs) return;
    uint32_t start = 0, length = tile.length;
    if (tile.runs.tiles) {
        const uint16_t *const entry = table + tile.runs.first_entry + run;
        // Runs far longer than their share belong mostly to other tiles.
        length = lesser<uint32_t>(entry[tile.runs.end_offset] - entry[0],
                                  4 * tile.length >> top_bit(tile.likely_runs));
        start = run * tile.runs.tile_length + entry[0];
    }
    if (!length) return;
    prefetch_to_l2(segment_start<char>(keys, tile.row, tile.runs.start + start), length * keys.width);
    if (values.base)
        prefetch_to_l2(segment_start<char>(values, tile.row, tile.runs.start + start), length * values.width);
}
