// The parameters of networks.cu.
#ifndef LANESORT_GPU_TOP_K_NETWORKS_PARAMS_H
#define LANESORT_GPU_TOP_K_NETWORKS_PARAMS_H

#include "gpu/top_k/rows/params.h"

enum { TOP_K_NETWORK_ENTRIES = 8 };  // in the registers of one thread

// A group of 2^group_bits threads shares a row. Within it, every `run_threads` neighbours together hold one
// sorted run, which has at least k entries.
typedef struct top_k_network_params {
    top_k_arrays arrays;
    uint32_t group_bits, run_threads;
    uint64_t longest;  // longer segments are left to another launch
} top_k_network_params;

#endif
