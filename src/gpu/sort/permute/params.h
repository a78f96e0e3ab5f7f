// The permutation's parameters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_PERMUTE_PARAMS_H
#define LANESORT_GPU_SORT_PERMUTE_PARAMS_H

#include "gpu/device/types.h"

// target[r, i, j] = source[r, indices[r, i, j], j], where an element is `words` words of the columns' width.
// Without indices it is a copy.
typedef struct permute_params {
    column source, target, indices;
    uint64_t rows, length, inner, words;
} permute_params;

#endif
