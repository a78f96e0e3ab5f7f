// The small steps of a top-k: copying sorted winners to the outputs, and checking lengths or offsets.
#include "gpu/top_k/rows/row.cuh"
#include "gpu/top_k/take/params.h"
#include "lanesort.h"

DEVICE void take_tile(const top_k_take_params &params, uint64_t row, uint64_t first) {
    constexpr int N = TOP_K_TAKEN_PER_THREAD;
    const top_k_arrays &arrays = params.arrays;
    const uint64_t kept = lesser(RowExtent(arrays, row).length, arrays.k);
    const auto place = [&](int i) { return first + (static_cast<uint32_t>(i) << params.tile_thread_bits); };
    const auto load = [&](uint64_t(&values)[N], const column &array, uint64_t padding) {
        if (!array.base) return;
        with_word<1, 8>(array.width, [&](auto word) {
            const auto *const sorted = segment_start<const decltype(word)>(array, row, 0);
            UNROLL for (int i = 0; i < N; i++) values[i] = place(i) < kept ? sorted[place(i)] : padding;
        });
    };
    uint64_t keys[N] = {}, indices[N] = {};
    load(keys, params.keys, arrays.fill);
    load(indices, params.indices, ~uint64_t{0});
    const auto output = RowOutput::of(arrays, row);
    with_word<1, 8>(arrays.order.width, [&](auto word) {
        UNROLL for (int i = 0; i < N; i++) {
            if (place(i) < arrays.k) output.write(place(i), static_cast<decltype(word)>(keys[i]), indices[i]);
        }
    });
}

KERNEL(top_k_take, top_k_take_params, 256, 4) {
    wait_for_previous_kernel();
    const uint32_t bits = params.tile_thread_bits, member = threadIdx.x & ((1u << bits) - 1);
    const uint64_t block_tiles = blockDim.x >> bits, tiles = params.arrays.rows * params.row_tiles;
    for (uint64_t tile = blockIdx.x * block_tiles + (threadIdx.x >> bits); tile < tiles;
         tile += gridDim.x * block_tiles) {
        const uint64_t row = params.row_tiles == 1 ? tile : tile / params.row_tiles;
        take_tile(params, row, ((tile - row * params.row_tiles) * TOP_K_TAKEN_PER_THREAD << bits) + member);
    }
}

KERNEL(top_k_check_lengths, top_k_check_params, 256, 4) {
    wait_for_previous_kernel();
    for (uint64_t row = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; row < params.arrays.rows;
         row += uint64_t{gridDim.x} * blockDim.x) {
        if (RowExtent(params.arrays, row).is_bad) *params.status_out = LANESORT_INVALID_ARGUMENT;
    }
}
