// Walks a list of bucket tiles with the whole grid.
#pragma once

#include "thread/basics.cuh"

// The block's first threads start copying one struct. It is there after wait_for_copies() and a barrier.
template <class Struct>
DEVICE void fetch_struct(Struct *shared, const Struct *global) {
    static_assert(alignof(Struct) == 8 && sizeof(Struct) <= 8 * WARP_THREADS, "one word a lane");
    if (threadIdx.x >= sizeof(Struct) / 8) return;
    copy_to_shared(reinterpret_cast<uint64_t *>(shared) + threadIdx.x, reinterpret_cast<const uint64_t *>(global) + threadIdx.x);
}

// Calls body(tile) for this block's share of first[0], first[step], ..., with a barrier between calls. A tile's
// description lies in `staged`, where it takes no registers, and is fetched during the tile before.
template <class Body>
DEVICE void for_listed_tiles(const bucket_tile *first, int step, uint32_t count, bucket_tile *staged, Body body) {
    if (blockIdx.x >= count) return;
    fetch_struct(staged, first + int64_t{step} * blockIdx.x);
    for (uint32_t turn = 0; blockIdx.x + turn * gridDim.x < count; turn++) {
        wait_for_copies();
        __syncthreads();
        const uint32_t next = blockIdx.x + (turn + 1) * gridDim.x;
        if (next < count) fetch_struct(&staged[(turn + 1) % 2], first + int64_t{step} * next);
        body(staged[turn % 2]);
    }
}
