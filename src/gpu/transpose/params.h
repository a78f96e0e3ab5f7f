// The transposition's parameters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_TRANSPOSE_PARAMS_H
#define LANESORT_GPU_TRANSPOSE_PARAMS_H

#include "gpu/device/types.h"

// target[b, x, y] = source[b, y, x]. A tile spans 2^x_bits by 2^y_bits elements of as many b as fill it.
typedef struct transpose_params {
    column source, target;
    uint64_t batches, height, width;
    uint64_t source_pitch, target_pitch;  // elements from one line to the next; the batches have no gaps
    uint32_t x_bits, y_bits, batch_bits;
} transpose_params;

#endif
