#include "gpu/transpose/transpose.h"

#include "gpu/transpose/params.h"

enum { TRANSPOSE_THREADS = 256, TRANSPOSE_TILE_SIZE = 1 << 14, TRANSPOSE_MAX_BITS = 12 };

// The tile is square unless a side of the array is short. Then it grows along the other, and then over
// batches.
void transpose_part(gpu_plan *plan, column source, column target, transposition shape) {
    if (!source.base || !target.base) return;
    const uint64_t batches = shape.batches, height = shape.height, width = shape.width;
    const uint32_t bits =
        (uint32_t)min_of(TRANSPOSE_MAX_BITS, bit_length(TRANSPOSE_TILE_SIZE / source.width - 1));
    const uint32_t height_bits = bit_length(height - 1), width_bits = bit_length(width - 1);
    transpose_params params = {.source = source,
                               .target = target,
                               .batches = batches,
                               .height = height,
                               .width = width,
                               .source_pitch = shape.source_pitch,
                               .target_pitch = shape.target_pitch};
    params.x_bits = (uint32_t)min_of(width_bits, bits - min_of(height_bits, bits / 2));
    params.y_bits = (uint32_t)min_of(height_bits, bits - params.x_bits);
    params.batch_bits = bits - params.x_bits - params.y_bits;
    const uint64_t tiles = divide_up(batches, 1u << params.batch_bits) *
                           divide_up(height, 1u << params.y_bits) * divide_up(width, 1u << params.x_bits);
    const uint32_t padded_slots = (1u << bits) + (1u << bits) / WARP_THREADS;
    plan_launch(plan, KERNEL_transpose, (block_shape){TRANSPOSE_THREADS, padded_slots * source.width}, tiles,
                &params);
}

void transpose(gpu_plan *plan, column source, column target, uint64_t batches, uint64_t height,
               uint64_t width) {
    transpose_part(plan, source, target, (transposition){batches, height, width, width, height});
}
