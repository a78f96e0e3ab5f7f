// What every method needs to enqueue its kernels. A plan depends on shapes and types alone: the host never
// looks at device data.
#ifndef LANESORT_GPU_RUNTIME_PLAN_H
#define LANESORT_GPU_RUNTIME_PLAN_H

#include "core/arena.h"
#include "core/arithmetic.h"
#include "gpu/device/types.h"
#include "gpu/runtime/tuning.h"

typedef struct gpu_plan {
    gpu_queue *queue;
    const gpu_tuning *tuning;
    arena *workspace;
    lanesort_status status;  // the first failure; nothing is enqueued after it
    bool chained;            // the next launch is chained, as it is after any kernel of the plan
} gpu_plan;

typedef struct block_shape {
    uint32_t threads, shared_size;
} block_shape;

gpu_plan plan_begin(gpu_queue *queue, arena *workspace);

// Whether none of the plan's launches will run, so that it must not read even the caller's host arrays.
static inline bool plan_is_query(const gpu_plan *plan) {
    return plan->workspace->counting && !plan->queue->held;
}

// Launches a kernel whose grid strides over at most `tiles` tiles.
void plan_launch(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles, const void *params);

// The same with no more blocks than run at once, for kernels that often have little or nothing to do.
void plan_launch_resident(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                          const void *params);

// The same with at most `waves` times that many.
void plan_launch_waves(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles, uint64_t waves,
                       const void *params);

// Launches a kernel that takes one tile a block.
void plan_launch_each(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t tiles,
                      const void *params);

// How many clusters of `size` blocks run at once, with a multiprocessor for each block. Where this is 0, the
// plan must do without them. Clusters of one block run on every card.
uint64_t plan_clusters_at_once(gpu_plan *plan, kernel_id kernel, uint64_t size);

void plan_launch_clusters(gpu_plan *plan, kernel_id kernel, block_shape shape, uint64_t size,
                          uint64_t clusters, const void *params);

void plan_zero(gpu_plan *plan, void *memory, size_t size);
void *plan_take_zeroed(gpu_plan *plan, size_t size);

#define PLAN_TAKE(plan, type, count) ((type *)arena_take((plan)->workspace, sizeof(type) * (count)))

// Appends `size` bytes to a block's shared memory and returns their offset.
static inline uint32_t shared_take(block_shape *shape, uint64_t size) {
    const uint32_t offset = shape->shared_size;
    shape->shared_size += (uint32_t)round_up(size, 16);
    return offset;
}

static inline column column_of(const void *base, uint64_t row_stride, uint32_t width) {
    if (!base) return (column){0};
    // Kernels never write a source column.
    const union {
        const void *source;
        char *base;
    } array = {base};
    return (column){array.base, row_stride * width, width, (uint16_t)width, 0};
}

#endif
