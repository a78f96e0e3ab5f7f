// The parameters of blocks.cu.
#ifndef LANESORT_GPU_TOP_K_BLOCKS_PARAMS_H
#define LANESORT_GPU_TOP_K_BLOCKS_PARAMS_H

#include "gpu/top_k/stream/params.h"

enum { TOP_K_SORTED_PER_THREAD = 8 };  // entries, in the fallback's sorting network

typedef struct top_k_block_params {
    top_k_arrays arrays;
    const char *source;
    uint64_t source_stride;  // in elements
    bool listed;             // the source holds entries from the previous launch, not keys
    char *target;            // gets `keep` unordered entries a part; NULL: write the outputs
    uint32_t parts, part_length;
    uint32_t keep;        // at least k
    uint32_t capacity;    // of the buffer of entries in shared memory; below 2^16
    uint32_t look_ahead;  // tiles to prefetch into L2
    top_k_sampling sampling;
    top_k_shared shared;
} top_k_block_params;

#endif
