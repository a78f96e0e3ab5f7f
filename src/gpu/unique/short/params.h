// The limit and the shared memory of short.cu, whose parameters are the job itself.
#ifndef LANESORT_GPU_UNIQUE_SHORT_PARAMS_H
#define LANESORT_GPU_UNIQUE_SHORT_PARAMS_H

#include "core/unique_job.h"
#include "gpu/marks/stretches.h"

enum { SHORT_ARRAY_BITS = 10 };  // a block has at most 2^10 threads

// The shared memory starts with this. The arrays of ShortArrays follow.
typedef struct short_array_shared {
    scan_array scan;
} short_array_shared;

#endif
