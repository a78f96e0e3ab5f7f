// Swaps the last two axes of an array, so that an operation along an inner axis can work on rows.
#ifndef LANESORT_GPU_TRANSPOSE_TRANSPOSE_H
#define LANESORT_GPU_TRANSPOSE_TRANSPOSE_H

#include "gpu/runtime/plan.h"
#include "gpu/transpose/params.h"

// target[b, x, y] = source[b, y, x], for each pair of arrays.
void transpose_all(gpu_plan *plan, const transposition *shape);

// The same for one pair of dense arrays.
void transpose(gpu_plan *plan, column source, column target, uint64_t batches, uint64_t height,
               uint64_t width);

#endif
