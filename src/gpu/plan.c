#include "gpu/plan.h"

// What the registers allow the large kernels. Smaller ones may fit more, which costs only a longer stride.
enum { RESIDENT_THREADS = 1536, RESERVED_SHARED = 1024 };

static uint64_t resident_blocks(const sort_plan *plan, block_shape shape) {
    const gpu_limits *limits = &plan->queue->limits;
    const uint64_t by_shared = limits->shared_per_multiprocessor / (shape.shared_size + RESERVED_SHARED);
    return limits->multiprocessors * max_of(1, min_of(by_shared, RESIDENT_THREADS / shape.threads));
}

static bool enqueues(const sort_plan *plan) {
    return plan->status == LANESORT_OK && !plan->workspace->counting;
}

void plan_launch_each(sort_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                      const void *params) {
    if (!enqueues(plan)) return;
    const gpu_launch settings = {kernel, (uint32_t)max_of(tiles, 1), shape.threads, shape.shared_size,
                                 plan->chained};
    plan->status = driver_launch(plan->queue, &settings, params);
    plan->chained = true;
}

void plan_launch(sort_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles, const void *params) {
    plan_launch_each(plan, kernel, shape, min_of(tiles, resident_blocks(plan, shape) * plan->tuning->waves),
                     params);
}

void plan_launch_resident(sort_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                          const void *params) {
    plan_launch_each(plan, kernel, shape, min_of(tiles, resident_blocks(plan, shape)), params);
}

void *plan_take_zeroed(sort_plan *plan, size_t size) {
    void *memory = arena_take(plan->workspace, size);
    if (enqueues(plan)) plan->status = driver_zero(plan->queue, memory, size);
    plan->chained = false;
    return memory;
}
