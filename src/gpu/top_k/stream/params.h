// The part of the kernels' parameters that the blocks and the sieve share.
#ifndef LANESORT_GPU_TOP_K_STREAM_PARAMS_H
#define LANESORT_GPU_TOP_K_STREAM_PARAMS_H

#include "gpu/top_k/rows/params.h"

enum {
    TOP_K_TILE_SIZE = 64,       // bytes of keys that a thread takes from a tile: four 16-byte loads in flight
    TOP_K_BINS_PER_THREAD = 4,  // a thread's bins are one 16-byte vector
    TOP_K_NOTES_SIZE = 16,      // bytes of shared memory for SelectNotes
    TOP_K_BOUND_SIZE = 80,      // bytes of shared memory for Bound
};

// A sample takes one random entry from each stretch of `spacing` keys. Its `wanted`-th least entry is the
// first bound.
typedef struct top_k_sampling {
    uint32_t count;  // of samples; 0: start without a bound
    uint32_t spacing, wanted;
} top_k_sampling;

typedef struct top_k_shared {
    uint32_t entries, bins, notes, bound, scan_storage;
    uint32_t binned, sorted;  // 16-bit indices into `entries`; only in the launch that writes the outputs
} top_k_shared;

#endif
