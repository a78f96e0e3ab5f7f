#include "gpu/sort/counting/counting.h"

#include "gpu/sort/counting/params.h"

enum {
    COUNT_THREADS = 1024,
    FILL_THREADS = 256,
    FILL_BLOCKS = 32,  // for each multiprocessor: several waves, since stretches with many values take longer
    VECTOR_SIZE = 16,
};

bool counting_suits(const gpu_plan *plan, const sort_task *task) {
    if (task->source.values.base || task->indices.base || task->length > plan->tuning->narrow_limit)
        return false;
    return task->order.width == 1 || (task->order.width == 2 && task->length >= plan->tuning->counting_min);
}

// So many that all rows together have about `blocks`, as long as each thread gets a vector.
static uint32_t stretches_for(const sort_task *task, uint64_t blocks, uint64_t threads) {
    const uint64_t most = divide_up(task->length * task->order.width, threads * VECTOR_SIZE);
    return (uint32_t)min_of(max_of(blocks / task->rows, 1), most);
}

const uint32_t *sort_by_counting(gpu_plan *plan, const sort_task *task) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors;
    const bool has_bytes = task->order.width == 1;
    counting_params params = {.order = task->order,
                              .source = task->source.keys,
                              .target = task->target.keys,
                              .wanted = task->wanted,
                              .length = (uint32_t)task->length,
                              .cells = 1U << 8 * task->order.width};
    params.windows = (uint32_t)divide_up(params.cells, plan->tuning->block_shared / sizeof(uint32_t));
    params.window = (uint32_t)divide_up(params.cells, params.windows);
    const size_t used = plan->workspace->used;
    char *cleared = plan_take_zeroed(plan, ARENA_ALIGNMENT + task->rows * params.cells * sizeof(uint32_t));
    params.shows_ties = (uint32_t *)(void *)cleared;
    params.table = (uint32_t *)(void *)(cleared + ARENA_ALIGNMENT);

    // All windows of a stretch run at once, so that they share its reads in L2.
    params.stretches = stretches_for(task, multiprocessors / params.windows, COUNT_THREADS);
    plan_launch_each(plan, has_bytes ? KERNEL_count_values_8 : KERNEL_count_values_16,
                     (block_shape){COUNT_THREADS, params.window * (uint32_t)sizeof(uint32_t)},
                     task->rows * params.stretches * params.windows, &params);
    plan_launch_each(plan, KERNEL_sum_values,
                     (block_shape){(uint32_t)min_of(COUNT_THREADS, params.cells / 4), SCAN_STORAGE_SIZE},
                     task->rows, &params);
    params.stretches = stretches_for(task, FILL_BLOCKS * multiprocessors, FILL_THREADS);
    plan_launch_each(plan, has_bytes ? KERNEL_fill_values_8 : KERNEL_fill_values_16,
                     (block_shape){FILL_THREADS, 0}, task->rows * params.stretches, &params);
    plan->workspace->used = used + ARENA_ALIGNMENT;
    return task->order.kind == KEY_INTEGER ? NULL : params.shows_ties;
}
