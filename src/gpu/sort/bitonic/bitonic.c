#include "gpu/sort/bitonic/bitonic.h"

#include "gpu/sort/bitonic/params.h"
#include "gpu/sort/tile/tile.h"

// A merge tile takes its keys in pieces of at least this many bytes, which is what memory delivers at once.
enum { PIECE_SIZE = 64 };

typedef struct merge_shape {
    kernel_id kernel;
    block_shape block;
    uint32_t tile_bits, max_steps;
} merge_shape;

static merge_shape choose_merge_shape(const gpu_plan *plan, const sort_task *task) {
    const bool tagged = task->indices.base || task->target.values.base;
    const uint32_t per_thread = tagged ? TAGGED_PER_THREAD : ITEMS_PER_THREAD,
                   item_size = tagged ? 16 : register_width(task);
    const uint64_t most_slots =
        min_of(min_of(plan->tuning->merge_threads * per_thread, plan->tuning->pass_shared / item_size),
               tile_capacity(plan, task));
    const uint32_t tile_bits = bit_length(most_slots / 2);
    return (merge_shape){
        .kernel = tagged ? KERNEL_merge_items : by_width(task, KERNEL_merge_keys_32, KERNEL_merge_keys_64),
        .block = {(1u << tile_bits) / per_thread, item_size << tile_bits},
        .tile_bits = tile_bits,
        .max_steps = tile_bits - bit_length(PIECE_SIZE / task->order.width - 1),
    };
}

static void merge_steps(gpu_plan *plan, const sort_task *task, const merge_shape *shape, uint32_t shift,
                        uint32_t steps, bool mirrored) {
    const uint64_t spanned = round_up(task->length, (uint64_t)1 << (shift + steps));
    merge_params params = {
        .order = task->order,
        .keys = task->target.keys,
        .indices = task->indices,
        .payload = task->target.values,
        .source = task->source.keys,
        .rows = task->rows,
        .length = task->length,
        .row_tiles = (uint32_t)(spanned >> shape->tile_bits),
        .shift = shift,
        .steps = steps,
        .mirrored = mirrored,
    };
    const uint32_t low_bits = shape->tile_bits - steps;
    for (uint64_t item = 0; item < ITEMS_PER_THREAD; item++) {
        const uint64_t slot = item * WARP_THREADS;
        params.stripe_offsets[item] = slot % (1u << low_bits) + (slot >> low_bits << shift);
    }
    plan_launch(plan, shape->kernel, shape->block, task->rows * params.row_tiles, &params);
}

static void sort_tiles(gpu_plan *plan, const sort_task *task, merge_shape shape) {
    if (shape.kernel == KERNEL_merge_items) {
        sort_by_tiles(plan, task, (uint64_t)1 << shape.tile_bits, true);
        return;
    }
    shape.kernel = by_width(task, KERNEL_sort_key_tiles_32, KERNEL_sort_key_tiles_64);
    merge_steps(plan, task, &shape, 0, shape.tile_bits, false);
}

void bitonic_sort(gpu_plan *plan, const sort_task *task) {
    if (task->length <= tile_capacity(plan, task)) {
        sort_by_tiles(plan, task, task->length, true);
        return;
    }
    sort_task merged = *task;
    if (!merged.target.keys.base) merged.target.keys = take_column(plan, task, task->order.width);
    const merge_shape shape = choose_merge_shape(plan, &merged);
    sort_tiles(plan, &merged, shape);

    // A stage merges sorted runs into runs of 2^stage. Its steps beyond a tile share as few launches as can
    // hold them; one more launch does those within a tile.
    for (uint32_t stage = shape.tile_bits + 1; stage <= bit_length(task->length - 1); stage++) {
        for (uint32_t bits = stage; bits > shape.tile_bits;) {
            const uint32_t steps = (uint32_t)min_of(bits - shape.tile_bits, shape.max_steps);
            merge_steps(plan, &merged, &shape, bits - steps, steps, bits == stage);
            bits -= steps;
        }
        merge_steps(plan, &merged, &shape, 0, shape.tile_bits, false);
    }
}
