// Both launches of a sort by slices. The first sorts tiles. In the second, a block finds where its slice
// begins and ends in every tile, gathers those runs and sorts them.
#include "gpu/sort/slices/block_radix_sort.cuh"
#include "gpu/sort/slices/cuts.cuh"

template <class Bits>
DEVICE void sort_own_tile(const slice_params &params) {
    const OwnTile tile{params};
    BlockRadixSort<Bits> sorter(params.tile, tile.length());
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    sorter.stage(tile.row, [start = tile.start()](uint32_t) { return start; });
    sorter.sort(tile.row, tile.start());
    const OrderedBits<Bits> to_ordered(params.tile.order);
    tile.publish_samples([&](uint32_t place) { return to_ordered(sorter.key_at(place)); });
}

// Lays the piece's runs end to end, and stages their items. A slot is a head if a run starts there, so the
// heads up to a slot count off its run. Passes barriers.
template <class Bits>
DEVICE void gather_runs(const slice_params &params, const BlockRadixSort<Bits> &sorter, uint32_t row) {
    const auto &cuts = shared_at<cut_table>(params.shared.table)->piece;
    uint32_t *const heads = shared_at<uint32_t>(params.tile.shared.heads);
    uint32_t *const distances = sorter.counters();
    const uint32_t tile = lesser(threadIdx.x, params.tiles - 1), first = cuts[0][tile];
    const uint32_t length = (cuts[1][tile] - first) * (tile == threadIdx.x);
    if (threadIdx.x < params.capacity / WARP_THREADS) heads[threadIdx.x] = 0;
    constexpr uint32_t RUN = 1 << 16;  // one sum counts both slots and runs
    const uint32_t before = block_sum(length ? RUN + length : 0, sorter.scan_storage()).before;
    if (length) {
        const uint32_t head = before % RUN;
        atomicOr(&heads[head / WARP_THREADS], 1u << head % WARP_THREADS);
        distances[before / RUN] = tile * params.tile_length + first - head;
    }
    __syncthreads();

    uint32_t earlier = 0;
    KEEP_ROLLED for (uint32_t i = lane_id(); i < sorter.first / WARP_THREADS; i += WARP_THREADS) {
        earlier += __popc(heads[i]);
    }
    sorter.stage(row,
                 [=, run = warp_sum(earlier) - 1, through = 2 * lanes_below() + 1](uint32_t slot) mutable {
                     const uint32_t marks = heads[slot / WARP_THREADS], own = run + __popc(marks & through);
                     run += __popc(marks);
                     return distances[own];
                 });
}

template <class Bits>
DEVICE void sort_piece(const slice_params &params, uint32_t row, uint32_t start, uint32_t length) {
    BlockRadixSort<Bits> sorter(params.tile, length);
    gather_runs(params, sorter, row);
    sorter.sort(row, start);
}

KERNEL(slice_tiles_32, slice_params, BLOCK_RADIX_THREADS, 2) { sort_own_tile<uint32_t>(params); }
KERNEL(slice_tiles_64, slice_params, BLOCK_RADIX_THREADS, 2) { sort_own_tile<uint64_t>(params); }
KERNEL(slices_32, slice_params, BLOCK_RADIX_THREADS, 2) {
    sort_slice<uint32_t, sort_piece<uint32_t>>(params);
}
KERNEL(slices_64, slice_params, BLOCK_RADIX_THREADS, 1) {
    sort_slice<uint64_t, sort_piece<uint64_t>>(params);
}
