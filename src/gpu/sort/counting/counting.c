#include "gpu/sort/counting/counting.h"

#include "gpu/sort/counting/params.h"

enum {
    COUNT_THREADS = 1024,
    FILL_THREADS = 256,
    FILL_BLOCKS = 32,  // for each multiprocessor: several waves, since stretches with many values take longer
    TIES_THREADS = 256,
    TIES_BLOCKS = 12,  // for each multiprocessor: whole waves, whether four or six run at once
    VECTOR_SIZE = 16,
};

bool counting_suits(const gpu_plan *plan, const sort_task *task) {
    if (task->source.values.base || task->indices.base || task->length > plan->tuning->narrow_limit)
        return false;
    // The table must stay small beside the row. One-byte keys are half as large, but their table is 256 times
    // smaller.
    const uint64_t shortest = plan->tuning->counting_min / (task->order.width == 1 ? 128 : 1);
    return task->order.width <= 2 && task->length >= shortest;
}

// The stretches of a row: enough for about `blocks` blocks over all rows, but no more than leave each thread
// a vector.
static uint32_t stretches_for(const sort_task *task, uint64_t blocks, uint64_t threads) {
    const uint64_t most = divide_up(task->length * task->order.width, threads * VECTOR_SIZE);
    return (uint32_t)min_of(max_of(blocks / task->rows, 1), most);
}

static void count_values(gpu_plan *plan, const sort_task *task, counting_params params) {
    params.windows = (uint32_t)divide_up(params.cells, plan->tuning->block_shared / sizeof(uint32_t));
    params.window = (uint32_t)divide_up(params.cells, params.windows);
    // All windows of a stretch run at once, so that they share its reads in L2.
    params.stretches =
        stretches_for(task, plan->queue->limits.multiprocessors / params.windows, COUNT_THREADS);
    plan_launch_each(plan, task->order.width == 1 ? KERNEL_count_values_8 : KERNEL_count_values_16,
                     (block_shape){COUNT_THREADS, params.window * (uint32_t)sizeof(uint32_t)},
                     task->rows * params.stretches * params.windows, &params);
    plan_launch_each(plan, KERNEL_sum_values,
                     (block_shape){(uint32_t)min_of(COUNT_THREADS, params.cells / 4), SCAN_STORAGE_SIZE},
                     task->rows, &params);
}

static void fill_values(gpu_plan *plan, const sort_task *task, counting_params params) {
    params.stretches =
        stretches_for(task, (uint64_t)FILL_BLOCKS * plan->queue->limits.multiprocessors, FILL_THREADS);
    plan_launch_each(plan, task->order.width == 1 ? KERNEL_fill_values_8 : KERNEL_fill_values_16,
                     (block_shape){FILL_THREADS, 0}, task->rows * params.stretches, &params);
}

static void fill_around_ties(gpu_plan *plan, const sort_task *task, counting_params params) {
    params.stretches =
        stretches_for(task, (uint64_t)TIES_BLOCKS * plan->queue->limits.multiprocessors, TIES_THREADS);
    const uint64_t blocks = task->rows * params.stretches;
    const block_shape block = {TIES_THREADS, 2 * SCAN_STORAGE_SIZE};
    const bool in_place = task->source.keys.base == task->target.keys.base;
    params.tie_counts = PLAN_TAKE(plan, uint32_t, 2 * blocks * (TIES_THREADS / WARP_THREADS));
    params.saved_ties = in_place ? take_items(plan, task, 0).keys : task->target.keys;
    plan_launch_each(plan, KERNEL_count_ties, block, blocks, &params);
    if (in_place) plan_launch_each(plan, KERNEL_save_ties, block, blocks, &params);
    fill_values(plan, task, params);
    plan_launch_each(plan, in_place ? KERNEL_restore_ties : KERNEL_save_ties, block, blocks, &params);
}

void sort_by_counting(gpu_plan *plan, const sort_task *task) {
    counting_params params = {.order = task->order,
                              .source = task->source.keys,
                              .target = task->target.keys,
                              .wanted = task->wanted,
                              .length = (uint32_t)task->length,
                              .cells = 1U << 8 * task->order.width};
    char *cleared = plan_take_zeroed(plan, ARENA_ALIGNMENT + task->rows * params.cells * sizeof(uint32_t));
    params.showing_ties = (uint32_t *)(void *)cleared;
    params.table = (uint32_t *)(void *)(cleared + ARENA_ALIGNMENT);
    count_values(plan, task, params);
    if (task->order.kind == KEY_INTEGER) {
        fill_values(plan, task, params);
    } else {
        fill_around_ties(plan, task, params);
    }
}
