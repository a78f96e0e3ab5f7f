// What a method of sorting is asked to do.
#ifndef LANESORT_GPU_SORT_TASK_H
#define LANESORT_GPU_SORT_TASK_H

#include "gpu/runtime/plan.h"

// `rows` rows of `length` items, each with at most one native payload.
typedef struct sort_task {
    key_order order;
    uint64_t rows, length;
    item_columns source, target;  // their values are the payload
    column indices;
    item_columns lent;  // memory that may serve as scratch in place of the workspace
    // NULL, or a word in device memory. Where it is 0 when its turn comes, an automatic sort of rows does
    // nothing.
    const uint32_t *wanted;
} sort_task;

// A dense array with a place for each of the task's items.
static inline column take_column(gpu_plan *plan, const sort_task *task, uint32_t width) {
    if (!width) return (column){0};
    return column_of(arena_take(plan->workspace, task->rows * task->length * width), task->length, width);
}

// One copy of the task's keys and of values of the given width, in lent memory where there is any.
static inline item_columns take_items(gpu_plan *plan, const sort_task *task, uint32_t value_width) {
    item_columns items = task->lent;
    if (!items.keys.base) items.keys = take_column(plan, task, task->order.width);
    if (!items.values.base) items.values = take_column(plan, task, value_width);
    return items;
}

// Registers hold keys of up to 4 bytes as 32 bits.
static inline uint32_t register_width(const sort_task *task) { return task->order.width == 8 ? 8 : 4; }

static inline kernel_id by_width(const sort_task *task, kernel_id for_32, kernel_id for_64) {
    return task->order.width == 8 ? for_64 : for_32;
}

static inline uint32_t carried_index_width(const gpu_plan *plan, uint64_t length, uint32_t output_width) {
    return length <= plan->tuning->narrow_limit ? 4 : output_width;
}

#endif
