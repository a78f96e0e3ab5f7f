// Walks a list of bucket tiles with the whole grid.
#pragma once

#include "thread/basics.cuh"

// Calls body(word) in the block's first threads, once for each 64-bit word of a Struct.
template <class Struct, class Body>
DEVICE void for_own_word(Body body) {
    static_assert(alignof(Struct) == sizeof(uint64_t), "it is made of words");
    constexpr uint32_t words = sizeof(Struct) / sizeof(uint64_t);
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

// Calls body(tile) for this block's share of first[0], first[step], ..., with a barrier between calls. A
// tile's description is fetched during the tile before.
template <class Body>
DEVICE void for_listed_tiles(const bucket_tile *first, int step, uint32_t count, tile_cursor &cursor,
                             Body body) {
    if (blockIdx.x >= count) return;
    fetch_struct(&cursor.upcoming, first + int64_t{step} * blockIdx.x);
    if (threadIdx.x == 0) {
        cursor.next = blockIdx.x;
        cursor.count = count;
    }
    do {
        __syncthreads();
        wait_for_copies();
        for_own_word<bucket_tile>([&](uint32_t word) {
            reinterpret_cast<uint64_t *>(&cursor.tile)[word] =
                reinterpret_cast<const uint64_t *>(&cursor.upcoming)[word];
        });
        if (threadIdx.x == 0) cursor.next += gridDim.x;
        __syncthreads();
        if (cursor.next < cursor.count) fetch_struct(&cursor.upcoming, first + int64_t{step} * cursor.next);
        body(cursor.tile);
    } while (uniform(cursor.next < cursor.count));
}
