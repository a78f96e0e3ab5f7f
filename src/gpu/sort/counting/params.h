// The parameters of the sort by counting. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_COUNTING_PARAMS_H
#define LANESORT_GPU_SORT_COUNTING_PARAMS_H

#include "gpu/device/types.h"

enum { TIES_PER_THREAD = 16 };

// Each possible key has a cell, in the order of ReversibleBits.
typedef struct counting_params {
    key_order order;
    column source, target;
    const uint32_t *wanted;
    uint32_t length, cells;
    uint32_t stretches;        // of each row, in this launch
    uint32_t windows, window;  // a block counts one window of the keys' values: how many, and their length
    uint32_t *table;           // for each row and cell: first its count, and then where its keys end
    // For ties.cu. `showing_ties` has ZERO_MARK set if any row holds both zeros, and NAN_MARK if any holds
    // different NaNs.
    uint32_t *showing_ties;
    uint32_t *tie_counts;  // the zeros and the NaNs of each warp's share
    column saved_ties;
} counting_params;

#endif
