#include "gpu/sort/large_tile/large_tile.h"

#include "gpu/sort/large_tile/params.h"

static block_shape lay_out(large_tile_params *params, uint64_t length) {
    const uint64_t slots = round_up(length, (uint64_t)WARP_THREADS * LARGE_TILE_ITEMS);
    block_shape shape = {(uint32_t)(slots / LARGE_TILE_ITEMS), 0};
    params->shared.keys = shared_take(&shape, slots * sizeof(uint32_t));
    params->shared.positions = shared_take(&shape, slots * sizeof(uint16_t));
    params->shared.counters = shared_take(&shape, slots);
    params->shared.scratch = shared_take(&shape, LARGE_TILE_SCRATCH);
    return shape;
}

// A payload passes through the place of the keys.
bool large_tiles_suit(const gpu_plan *plan, const sort_task *task) {
    if (task->order.width > sizeof(uint32_t) || task->source.values.width > sizeof(uint32_t) ||
        task->length > plan->tuning->large_tile_limit)
        return false;
    const block_shape shape = lay_out(&(large_tile_params){0}, task->length);
    return shape.threads >= MAX_DIGITS && shape.shared_size <= plan->tuning->block_shared;
}

void sort_large_tiles(gpu_plan *plan, const sort_task *task) {
    large_tile_params params = {
        .order = task->order,
        .source = task->source,
        .target = task->target,
        .indices = task->indices,
        .rows = task->rows,
        .length = (uint32_t)task->length,
        .wanted = task->wanted,
    };
    plan_launch_resident(plan, KERNEL_large_tiles, lay_out(&params, task->length), task->rows, &params);
}
