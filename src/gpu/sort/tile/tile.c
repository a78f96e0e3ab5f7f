#include "gpu/sort/tile/tile.h"

enum { WARP_SLOTS = WARP_THREADS * ITEMS_PER_THREAD };

block_shape lay_out_tile(tile_params *params, uint32_t threads) {
    const uint64_t slots = (uint64_t)threads * ITEMS_PER_THREAD;
    block_shape shape = {threads, 0};
    params->shared.packed = shared_take(&shape, slots * sizeof(uint32_t));
    params->shared.keys = shared_take(&shape, slots * max_of(params->order.width, sizeof(uint32_t)));
    params->shared.values = shared_take(&shape, slots * params->source.values.width);
    params->shared.heads = shared_take(&shape, slots / 8);
    params->shared.cursor = shared_take(&shape, CURSOR_SIZE);
    params->shared.notes = shared_take(&shape, SORT_NOTES_SIZE);
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

uint32_t tile_threads(const sort_task *task, uint32_t value_width, uint64_t limit, uint64_t shared_size) {
    const uint64_t per_warp =
        WARP_SLOTS * (sizeof(uint32_t) + register_width(task) + value_width) + WARP_SLOTS / 8;
    return (uint32_t)min_of(
        limit, (shared_size - SCAN_STORAGE_SIZE - CURSOR_SIZE - SORT_NOTES_SIZE) / per_warp * WARP_THREADS);
}

uint64_t tile_capacity(const gpu_plan *plan, const sort_task *task) {
    return (uint64_t)ITEMS_PER_THREAD * tile_threads(task, task->source.values.width,
                                                     plan->tuning->finish_max_threads,
                                                     plan->tuning->block_shared);
}

uint32_t short_tile_threads(const gpu_plan *plan, const sort_task *task) {
    const uint32_t most = tile_threads(task, task->source.values.width, plan->tuning->short_threads,
                                       plan->tuning->block_shared);
    uint32_t threads = WARP_THREADS;
    while (2 * threads <= most) threads *= 2;
    return threads;
}

bool has_integers_only(const sort_task *task) {
    return task->order.kind == KEY_INTEGER && task->order.width == 4 && !task->source.values.base &&
           !task->indices.base;
}

tile_params tile_params_of(const sort_task *task) {
    return (tile_params){
        .order = task->order, .source = task->source, .target = task->target, .indices = task->indices};
}

// The kernel for short rows addresses a tile's rows with 32 bits.
static bool rows_lie_close(const gpu_plan *plan, const sort_task *task) {
    const uint64_t limit = plan->tuning->narrow_limit / (plan->tuning->short_threads * ITEMS_PER_THREAD);
    const column arrays[] = {task->source.keys, task->source.values, task->target.keys, task->target.values,
                             task->indices};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        if (arrays[i].row_stride > limit * arrays[i].width) return false;
    }
    return true;
}

void sort_by_tiles(gpu_plan *plan, const sort_task *task, uint64_t segment_length, bool networks_only) {
    rows_params params = {
        .tile = tile_params_of(task),
        .rows = task->rows,
        .length = task->length,
        .row_tiles = divide_up(task->length, segment_length),
        .segment_length = (uint32_t)segment_length,
        .wanted = task->wanted,
    };
    params.tile.networks_only = networks_only;

    if (task->length <= plan->tuning->network_limit && rows_lie_close(plan, task)) {
        const block_shape shape = lay_out_tile(&params.tile, short_tile_threads(plan, task));
        const uint64_t slots = task->rows << bit_length(task->length - 1);
        plan_launch(plan, by_width(task, KERNEL_short_rows_32, KERNEL_short_rows_64), shape,
                    divide_up(slots, (uint64_t)shape.threads * ITEMS_PER_THREAD), &params);
    } else {
        params.tile.integers_only = has_integers_only(task) && !params.tile.networks_only;
        const block_shape shape =
            lay_out_tile(&params.tile, (uint32_t)divide_up(segment_length, WARP_SLOTS) * WARP_THREADS);
        plan_launch(plan, by_width(task, KERNEL_rows_32, KERNEL_rows_64), shape,
                    task->rows * params.row_tiles, &params);
    }
}
