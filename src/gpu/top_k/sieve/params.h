// The parameters of sieve.cu.
#ifndef LANESORT_GPU_TOP_K_SIEVE_PARAMS_H
#define LANESORT_GPU_TOP_K_SIEVE_PARAMS_H

#include "gpu/top_k/stream/params.h"

typedef struct top_k_sieve_params {
    top_k_arrays arrays;
    uint32_t parts, part_length;
    top_k_sampling sampling;
    char *bounds;      // an entry for each row; NO_ENTRY lets the whole row pass
    uint32_t *counts;  // for each part, its entries below the bound
    // For each row, those entries in input order, padded to `capacity`.
    char *listed_keys, *listed_positions;
    uint64_t capacity;
    uint64_t last_key;  // the key that sorts last, as padding
    top_k_shared shared;
} top_k_sieve_params;

#endif
