// The wide level: one pass with thousands of digits, after which the buckets fit a block. The items so cross
// the chip twice, where the levels of partition/ would take three trips. Its digits come from a fitted
// distribution, or from splitters where the keys are too clustered or tied for that. The longest rows would
// need too many splitters. There it declines such keys, and leaves the input untouched for those levels.
#ifndef LANESORT_GPU_SORT_WIDE_WIDE_H
#define LANESORT_GPU_SORT_WIDE_WIDE_H

#include "gpu/sort/finish/finish.h"

typedef struct wide_shape {
    uint32_t digits;        // of a fit; 0: the level does not suit
    uint32_t split_digits;  // 0: it may decline
    uint32_t digit_length, tile_length, cells;
    finish_shape finish;
} wide_shape;

static inline uint32_t wide_most_digits(const wide_shape *shape) {
    return (uint32_t)max_of(shape->digits, shape->split_digits);
}

wide_shape wide_shape_for(const gpu_plan *plan, const pass_context *passes);

// The zeroed bytes that it may take from the context.
size_t wide_zeroed_size(const gpu_plan *plan, const sort_task *task);

// Sorts the task's rows but for oversized buckets. It needs the context's buffers. Returns a word in device
// memory that is set if it declines, or NULL if it cannot.
const uint32_t *wide_sort(gpu_plan *plan, pass_context *passes, const wide_shape *shape);

#endif
