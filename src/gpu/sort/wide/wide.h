// The wide level: one pass with thousands of digits, after which the buckets fit a block. The items so cross
// the chip twice, where the levels of partition/ would take three trips. Its digits come from a fitted
// distribution, or from splitters where the keys are too clustered or tied for that. The longest rows would
// need too many splitters, and ragged segments get none. There it declines such keys, and leaves the input
// untouched for those levels.
#ifndef LANESORT_GPU_SORT_WIDE_WIDE_H
#define LANESORT_GPU_SORT_WIDE_WIDE_H

#include "gpu/sort/wide/shape.h"

// What the fit leaves in the workspace.
typedef struct wide_fit {
    wide_level level;
    wide_sample sample;
} wide_fit;

// The zeroed bytes that it may take from the context.
size_t wide_zeroed_size(const gpu_plan *plan, const sort_task *task);

// Room to list the ragged segments that it takes.
listed_lengths wide_take_roots(gpu_plan *plan, pass_context *passes, const wide_shape *shape);

wide_fit wide_fit_digits(gpu_plan *plan, pass_context *passes, const wide_shape *shape);

// Sorts its segments but for oversized buckets, unless it has declined them. It needs the context's buffers.
void wide_sort(gpu_plan *plan, pass_context *passes, const wide_shape *shape, const wide_fit *fit);

#endif
