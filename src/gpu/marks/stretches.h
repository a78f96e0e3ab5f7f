// How the kernels that group elements share an array among their blocks.
#ifndef LANESORT_GPU_MARKS_STRETCHES_H
#define LANESORT_GPU_MARKS_STRETCHES_H

#include "gpu/device/types.h"

enum { STREAMED_PER_THREAD = 8 };  // loads in flight in kernels that read an array once

// Shared memory for a block-wide sum. Sums that follow each other get one each, which saves a barrier.
typedef uint32_t scan_array[SCAN_STORAGE_SIZE / sizeof(uint32_t)];

// Blocks take an array in contiguous stretches, each of whole tiles.
typedef struct stretch_cut {
    uint64_t length, stretch_length;
    uint32_t stretches;
} stretch_cut;

#endif
