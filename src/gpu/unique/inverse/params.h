// The parameters of inverse.cu.
#ifndef LANESORT_GPU_UNIQUE_INVERSE_PARAMS_H
#define LANESORT_GPU_UNIQUE_INVERSE_PARAMS_H

#include "gpu/marks/params.h"

// A pair is an input position and its group, in 32 bits each. A bin of `source` holds 2^source_shift
// positions, and one of `target` 2^bin_shift.
typedef struct inverse_params {
    const uint32_t *wanted;
    mark_table marks;
    column indices, inverse;
    const void *source;
    void *target;
    uint32_t *filled;  // for each bin of the target
    uint32_t source_shift, bin_shift;
} inverse_params;

#endif
