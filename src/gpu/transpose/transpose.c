#include "gpu/transpose/transpose.h"

enum { TRANSPOSE_TILE_SIZE = 1 << 14 };  // in bytes

// The tile is square unless a side of the array is short. Then it grows along the other, and then over
// batches.
void transpose_all(gpu_plan *plan, const transposition *shape) {
    transpose_params params = {.shape = *shape};
    uint32_t widest = 0;
    for (size_t i = 0; i < TRANSPOSED_ARRAYS; i++) {
        if (!shape->sources[i].base || !shape->targets[i].base) continue;
        params.shape.sources[params.arrays] = shape->sources[i];
        params.shape.targets[params.arrays++] = shape->targets[i];
        widest = (uint32_t)max_of(widest, shape->sources[i].width);
    }
    if (!widest) return;
    const uint32_t slots =
        (uint32_t)min_of(TRANSPOSE_TILE_SIZE / widest, (uint64_t)TRANSPOSE_THREADS * TRANSPOSE_STEPS);
    const uint32_t bits = bit_length(slots - 1);
    const uint32_t height_bits = bit_length(shape->height - 1), width_bits = bit_length(shape->width - 1);
    params.x_bits = (uint32_t)min_of(width_bits, bits - min_of(height_bits, bits / 2));
    params.y_bits = (uint32_t)min_of(height_bits, bits - params.x_bits);
    params.batch_bits = bits - params.x_bits - params.y_bits;
    // A tile holds 128 elements or more on average, so 32 bits count more tiles than a device can hold.
    params.across = (uint32_t)divide_up(shape->width, 1u << params.x_bits);
    params.down = (uint32_t)divide_up(shape->height, 1u << params.y_bits);
    params.tiles = (uint32_t)divide_up(shape->batches, 1u << params.batch_bits) * params.down * params.across;
    for (uint32_t i = 0; i < TRANSPOSE_STEPS; i++) {
        params.loads[i] = place_of_slot(&params, i * TRANSPOSE_THREADS, true);
        params.stores[i] = place_of_slot(&params, i * TRANSPOSE_THREADS, false);
    }
    const block_shape block = {TRANSPOSE_THREADS, (slots + slots / WARP_THREADS) * widest};
    plan_launch(plan, KERNEL_transpose, block, (uint64_t)params.arrays * params.tiles, &params);
}

void transpose(gpu_plan *plan, column source, column target, uint64_t batches, uint64_t height,
               uint64_t width) {
    transpose_all(plan, &(transposition){{source}, {target}, batches, height, width, width, height, false});
}
