#include "gpu/sort/compare/compare.h"

#include "gpu/sort/compare/params.h"

enum { MAX_THREADS = 512, KEYS_PER_THREAD = 4, MAX_BLOCKS_AT_ONCE = 2 };

static bool writes_over(column source, column target) { return source.base && source.base == target.base; }

// Blocks write while others still read, so it cannot work in place.
bool compare_all_suits(const gpu_plan *plan, const sort_task *task) {
    if (writes_over(task->source.keys, task->target.keys) ||
        writes_over(task->source.values, task->target.values))
        return false;
    const uint64_t blocks = task->rows * divide_up(task->length, WARP_THREADS);
    const uint64_t at_once = divide_up(blocks, plan->queue->limits.multiprocessors);
    return at_once <= MAX_BLOCKS_AT_ONCE && at_once * task->length <= plan->tuning->compare_limit;
}

void sort_by_comparing_all(gpu_plan *plan, const sort_task *task, uint64_t kept) {
    compare_params params = {
        .order = task->order,
        .source = task->source,
        .target = task->target,
        .indices = task->indices,
        .length = (uint32_t)task->length,
        .row_blocks = (uint32_t)divide_up(task->length, WARP_THREADS),
        .kept = (uint32_t)kept,
        .wanted = task->wanted,
    };
    block_shape shape = {
        (uint32_t)min_of(MAX_THREADS, round_up(divide_up(task->length, KEYS_PER_THREAD), WARP_THREADS)), 0};
    params.shared.ordered_keys =
        shared_take(&shape, (uint64_t)params.row_blocks * WARP_THREADS * register_width(task));
    params.shared.places = shared_take(&shape, WARP_THREADS * sizeof(uint32_t));
    plan_launch_each(plan, by_width(task, KERNEL_compare_all_32, KERNEL_compare_all_64), shape,
                     task->rows * params.row_blocks, &params);
}

bool lane_rows_suit(const gpu_plan *plan, const sort_task *task) {
    return task->length <= plan->tuning->lane_row_limit;
}

void sort_lane_rows(gpu_plan *plan, const sort_task *task) {
    const lane_rows_params params = {
        .order = task->order,
        .source = task->source,
        .target = task->target,
        .indices = task->indices,
        .rows = task->rows,
        .length = (uint32_t)task->length,
        .warp_rows = (uint32_t)(WARP_THREADS / task->length),
        .wanted = task->wanted,
    };
    const uint64_t block_rows =
        (uint64_t)params.warp_rows * LANE_ROW_ITEMS * (LANE_ROW_THREADS / WARP_THREADS);
    plan_launch(plan, by_width(task, KERNEL_lane_rows_32, KERNEL_lane_rows_64),
                (block_shape){LANE_ROW_THREADS, 0}, divide_up(task->rows, block_rows), &params);
}
