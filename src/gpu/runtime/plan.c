#include "gpu/runtime/plan.h"

#include <inttypes.h>

#include "core/error.h"
#include "gpu/runtime/step_list.h"

// What the registers allow the large kernels. Smaller ones may fit more, which costs only a longer stride.
enum { THREADS_BY_REGISTERS = 1536 };

static uint64_t resident_blocks(const gpu_plan *plan, block_shape shape) {
    const gpu_limits *limits = &plan->queue->limits;
    // From sm_80 on, the system keeps some shared memory for each block.
    const uint64_t reserved = limits->shared_per_multiprocessor - limits->shared_per_block;
    const uint64_t by_shared = limits->shared_per_multiprocessor / max_of(shape.shared_size + reserved, 1);
    const uint64_t by_threads =
        min_of(limits->threads_per_multiprocessor, THREADS_BY_REGISTERS) / shape.threads;
    return limits->multiprocessors * max_of(1, min_of(by_shared, by_threads));
}

gpu_plan plan_begin(gpu_queue *queue, arena *workspace) {
    return (gpu_plan){.queue = queue, .tuning = tuning_for(&queue->limits), .workspace = workspace};
}

static bool enqueues(const gpu_plan *plan) {
    return plan->status == LANESORT_OK && !plan->workspace->counting && !plan->queue->held;
}

// A plan runs once without enqueuing before it ever enqueues, so that first run loads the kernels.
static void load(gpu_plan *plan, kernel_id kernel) {
    if (plan->status == LANESORT_OK && !enqueues(plan)) plan->status = driver_load(plan->queue, kernel);
}

uint64_t plan_clusters_at_once(gpu_plan *plan, kernel_id kernel, uint64_t size) {
    if (size == 1) return plan->queue->limits.multiprocessors;
    if (size > plan->tuning->largest_cluster) return 0;
    load(plan, kernel);
    return plan->status == LANESORT_OK ? driver_clusters_at_once(plan->queue, kernel, (uint32_t)size) : 0;
}

void plan_launch_clusters(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t size,
                          uint64_t clusters, const void *params) {
    // This fails in the plan's first run, before anything is written. The tuning row's limit applies too, so
    // that tests can try the real sizes of a smaller card.
    const uint64_t most_shared = min_of(plan->tuning->block_shared, plan->queue->limits.shared_per_block);
    if (shape.shared_size > most_shared && plan->status == LANESORT_OK) {
        plan->status = fail(LANESORT_UNSUPPORTED_GPU,
                            "this call needs %" PRIu32 " bytes of shared memory a block, but has %" PRIu64,
                            shape.shared_size, most_shared);
    }
    load(plan, kernel);
    const gpu_launch settings = {kernel,        (uint32_t)(max_of(clusters, 1) * size),
                                 shape.threads, shape.shared_size,
                                 plan->chained, (uint32_t)size};
    if (plan->queue->held) step_list_add_launch(plan->queue->held, &settings, params);
    if (enqueues(plan)) plan->status = driver_launch(plan->queue, &settings, params);
    plan->chained = true;
}

void plan_launch_each(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                      const void *params) {
    plan_launch_clusters(plan, kernel, shape, 1, tiles, params);
}

void plan_launch_waves(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles, uint64_t waves,
                       const void *params) {
    plan_launch_each(plan, kernel, shape, min_of(tiles, resident_blocks(plan, shape) * waves), params);
}

void plan_launch(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles, const void *params) {
    plan_launch_waves(plan, kernel, shape, tiles, plan->tuning->waves, params);
}

void plan_launch_resident(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                          const void *params) {
    plan_launch_waves(plan, kernel, shape, tiles, 1, params);
}

void plan_zero(gpu_plan *plan, void *memory, size_t size) {
    if (plan->queue->held) step_list_add_zero(plan->queue->held, memory, size);
    if (enqueues(plan)) plan->status = driver_zero(plan->queue, memory, size);
    plan->chained = false;
}

void *plan_take_zeroed(gpu_plan *plan, size_t size) {
    void *memory = arena_take(plan->workspace, size);
    plan_zero(plan, memory, size);
    return memory;
}
