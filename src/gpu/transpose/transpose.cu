// Swaps the last two axes of an array through shared memory, so that both sides are coalesced.
#include "gpu/device/columns.cuh"
#include "gpu/transpose/params.h"

struct Point {
    uint32_t batch, y, x;
};

template <class Word, class Stored>
DEVICE void transpose_tile(const transpose_params &params, uint64_t batch, uint64_t y, uint64_t x) {
    const uint32_t x_bits = params.x_bits, y_bits = params.y_bits,
                   slots = 1u << (params.batch_bits + y_bits + x_bits);
    const auto low = [](uint32_t value, uint32_t bits) { return value & ((1u << bits) - 1); };
    const auto within = [&](Point p) {
        return batch + p.batch < params.batches && y + p.y < params.height && x + p.x < params.width;
    };
    // One word of padding in 32 spreads a column over the banks.
    const auto staged = [&](Point p) -> Word & {
        const uint32_t slot = (p.batch << y_bits | p.y) << x_bits | p.x;
        return shared_at<Word>(0)[slot + slot / WARP_THREADS];
    };
    const uint64_t plane = params.height * params.width;
    const Word *const source =
        reinterpret_cast<const Word *>(params.source.base) + batch * plane + y * params.source_pitch + x;
    Stored *const target =
        reinterpret_cast<Stored *>(params.target.base) + batch * plane + x * params.target_pitch + y;

    _Pragma("unroll 4") for (uint32_t slot = threadIdx.x; slot < slots; slot += blockDim.x) {
        const Point p{slot >> x_bits >> y_bits, low(slot >> x_bits, y_bits), low(slot, x_bits)};
        if (within(p)) copy_to_shared(&staged(p), source + p.batch * plane + p.y * params.source_pitch + p.x);
    }
    wait_for_copies();
    __syncthreads();
    _Pragma("unroll 4") for (uint32_t slot = threadIdx.x; slot < slots; slot += blockDim.x) {
        const Point p{slot >> x_bits >> y_bits, low(slot, y_bits), low(slot >> y_bits, x_bits)};
        if (within(p)) target[p.batch * plane + p.x * params.target_pitch + p.y] = staged(p);
    }
    __syncthreads();
}

KERNEL(transpose, transpose_params, 256, 4) {
    wait_for_previous_kernel();
    const auto tiles_of = [](uint64_t size, uint32_t bits) { return ((size - 1) >> bits) + 1; };
    const uint64_t across = tiles_of(params.width, params.x_bits),
                   down = tiles_of(params.height, params.y_bits);
    const uint64_t tiles = tiles_of(params.batches, params.batch_bits) * down * across;
    for (uint64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const uint64_t line = tile / across, batch = line / down;
        with_value_words(params.source.width, params.target.width, [&](auto word, auto stored) {
            transpose_tile<decltype(word), decltype(stored)>(params, batch << params.batch_bits,
                                                             (line - batch * down) << params.y_bits,
                                                             (tile - line * across) << params.x_bits);
        });
    }
}
