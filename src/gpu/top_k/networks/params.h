// The parameters of networks.cu.
#ifndef LANESORT_GPU_TOP_K_NETWORKS_PARAMS_H
#define LANESORT_GPU_TOP_K_NETWORKS_PARAMS_H

#include "gpu/top_k/rows/params.h"

enum { TOP_K_NETWORK_ENTRIES = 8 };  // in the registers of one thread

// 2^row_thread_bits threads share a row. Among them, every `run_threads` neighbours together hold one sorted
// run, which has at least k entries.
typedef struct top_k_network_params {
    top_k_arrays arrays;
    uint32_t row_thread_bits, run_threads;
    uint64_t longest;  // longer segments are left to another launch
} top_k_network_params;

#endif
