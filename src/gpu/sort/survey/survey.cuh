// Looks for shortcuts: keys that are sorted already, and keys that fit half their width. It reads only while
// one is still possible, so most inputs cost it one tile a block. While the keys look sorted it also copies
// the items to the outputs, which then hold the answer or are overwritten.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/copy.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/survey/half_width.cuh"

// The shortcuts that this thread's keys of the tile refute.
template <class Bits>
DEVICE uint32_t refuted_by(const survey_params &params, uint64_t row, uint64_t start, uint32_t length,
                           Bits first_key) {
    constexpr int N = ITEMS_PER_THREAD;
    Bits keys[N], previous;
    with_key_bits<Bits>(params.order.width, [&](auto word) {
        const auto *const tile = segment_start<decltype(word)>(params.copy.source.keys, row, start);
        // Repeating the last key refutes nothing.
        const uint32_t first_slot = striped_slot<N>(0);
        UNROLL for (int i = 0; i < N; i++) keys[i] = tile[lesser(first_slot + i * WARP_THREADS, length - 1)];
        const int64_t before_warp = int64_t{lesser(warp_first_slot<N>(), length)} - 1;
        previous = tile[start ? before_warp : greater<int64_t>(before_warp, 0)];
    });
    Bits distances = 0, differences = 0;
    UNROLL for (const Bits key : keys) {
        distances |= key - HalfWidth<Bits>::range_base(first_key);
        differences |= key ^ first_key;
    }
    const OrderedBits<Bits> ordering(params.order);
    previous = ordering(previous);
    bool unsorted = false;
    UNROLL for (const Bits key : keys) {
        const Bits ordered = ordering(key);
        // The last lane hands its previous key to the first, and the others their current one to the next.
        const Bits handed = lane_id() == WARP_THREADS - 1 ? previous : ordered;
        unsorted |= __shfl_sync(~0u, handed, (lane_id() - 1) % WARP_THREADS) > ordered;
        previous = ordered;
    }
    return (unsorted ? SURVEY_UNSORTED : 0) |
           (distances > HalfWidth<Bits>::low_half ? SURVEY_WIDE_RANGE : 0) |
           (differences & HalfWidth<Bits>::low_half ? SURVEY_LOW_BITS : 0);
}

// The whole grid calls this. It takes a word a warp at the start of the shared memory.
template <class Bits>
DEVICE void survey_tiles(const survey_params &params) {
    // An earlier method's sample may have refuted everything already.
    const uint32_t early_flags =
        params.has_early_flags && threadIdx.x == 0 ? load_relaxed(&params.result->flags) : 0;
    if (params.has_early_flags && block_any((early_flags | params.refuted) == SURVEY_NO_SHORTCUT)) {
        if (threadIdx.x == 0 && early_flags != SURVEY_NO_SHORTCUT)
            atomicOr(&params.result->flags, params.refuted);
        return;
    }
    uint32_t *const flags_of_warp = shared_at<uint32_t>(0);
    const uint32_t tile_length = blockDim.x * ITEMS_PER_THREAD;
    const uint64_t row_tiles = divide_up<uint64_t>(params.length, tile_length);
    Bits first_key = 0;
    with_key_bits<Bits>(params.order.width, [&](auto word) {
        first_key = *segment_start<decltype(word)>(params.copy.source.keys, 0, 0);
    });
    if (blockIdx.x == 0 && threadIdx.x == 0) params.result->first_key = first_key;

    for (uint64_t tile = blockIdx.x; tile < params.rows * row_tiles; tile += gridDim.x) {
        const uint64_t row = params.rows == 1 ? 0 : tile / row_tiles,
                       start = (tile - row * row_tiles) * tile_length;
        const auto length = static_cast<uint32_t>(lesser<uint64_t>(tile_length, params.length - start));
        const uint32_t published = threadIdx.x == 0 ? load_relaxed(&params.result->flags) : 0;
        const uint32_t found =
            warp_or(refuted_by(params, row, start, length, first_key) | published | params.refuted);
        if (lane_id() == 0) flags_of_warp[warp_id()] = found;
        __syncthreads();
        const uint32_t flags = warp_or(flags_of_warp[lesser(lane_id(), block_warps() - 1)]);
        if (threadIdx.x == 0 && flags != published) atomicOr(&params.result->flags, flags);
        if (flags == SURVEY_NO_SHORTCUT) return;
        if (!(flags & SURVEY_UNSORTED)) copy_items(params.copy, row, start, length);
        __syncthreads();
    }
}
