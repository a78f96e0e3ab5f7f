// Walks a list of bucket tiles with the whole grid.
#pragma once

#include "gpu/sort/gather/digit_runs.cuh"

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

// Calls body(tile, own_run, look_ahead) for this block's share of `count` tiles, with a barrier between
// calls. fetch(shared, index) starts bringing a tile's description. In thread t, `own_run` is the tile's
// t-th run.
//
// The grid's last `tail_blocks` take one tile each, so that the launch does not end on a few long blocks.
//
// A tile's items lie three dependent loads away, so the first two are made during the tile before. For that
// the body calls look_ahead() once, after wait_for_copies() and a barrier, and best just before its stores.
template <class Fetch, class Body>
DEVICE void for_tiles(uint32_t count, uint32_t tail_blocks, const uint16_t *table,
                      const survey_result *survey, tile_cursor &cursor, Fetch fetch, Body body) {
    if (blockIdx.x >= count) return;
    const uint32_t stride = gridDim.x - (count > gridDim.x ? lesser(tail_blocks, gridDim.x / 2) : 0);
    const uint32_t end = count - (gridDim.x - stride);
    const uint32_t first = blockIdx.x < stride ? blockIdx.x : end + (blockIdx.x - stride);
    fetch(&cursor.upcoming, first);
    if (threadIdx.x == 0) {
        cursor.next = first;
        cursor.stride = stride;
        cursor.count = end;
        if (!survey) cursor.survey.flags = SURVEY_NO_SHORTCUT;
    }
    if (survey) fetch_struct(&cursor.survey, survey);
    wait_for_copies();
    __syncthreads();
    RunBounds own_run;
    const auto look_ahead = [&] { own_run = load_run(table, cursor.upcoming.runs, opaque(threadIdx.x)); };
    look_ahead();
    for (;;) {
        for_own_word<bucket_tile>([&](uint32_t word) {
            reinterpret_cast<uint64_t *>(&cursor.tile)[word] =
                reinterpret_cast<const uint64_t *>(&cursor.upcoming)[word];
        });
        if (opaque(threadIdx.x) == 0) cursor.next += cursor.stride;
        __syncthreads();
        if (cursor.next < cursor.count) fetch(&cursor.upcoming, cursor.next);
        body(cursor.tile, RunBounds{own_run}, look_ahead);
        if (uniform(uint32_t{cursor.next >= cursor.count})) return;
        __syncthreads();
    }
}

// Makes the block take its tile again, as `kind`. A body calls this just before look_ahead().
DEVICE void repeat_tile(tile_cursor &cursor, tile_kind kind) {
    if (opaque(threadIdx.x) == 0) {
        cursor.upcoming = cursor.tile;
        cursor.upcoming.kind = kind;
        cursor.next -= cursor.stride;
        // A tail block's tile lies beyond `count`.
        cursor.count = greater(cursor.count, cursor.next + 1);
    }
    __syncthreads();
}
