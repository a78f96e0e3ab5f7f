// The bitonic merge's parameters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_BITONIC_PARAMS_H
#define LANESORT_GPU_SORT_BITONIC_PARAMS_H

#include "gpu/device/types.h"

enum { TAGGED_PER_THREAD = 8 };  // in merges that carry values, where an item takes four registers

// Steps of one bitonic merge stage, in place. They compare positions that differ in bit shift + steps - 1,
// then in each lower bit down to `shift`.
typedef struct merge_params {
    key_order order;
    column keys, indices, payload;
    column source;  // of the keys, for the launch that sorts the tiles
    uint64_t rows, length;
    uint32_t row_tiles, shift, steps;
    uint64_t stripe_offsets[ITEMS_PER_THREAD];  // from a thread's first striped item to each
    bool mirrored;                              // the first step opens its stage; see BlockNetwork::merge
} merge_params;

#endif
