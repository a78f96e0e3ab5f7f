// The shapes that radix passes and partition passes share between host and device.
#ifndef LANESORT_GPU_SORT_PASSES_PARAMS_H
#define LANESORT_GPU_SORT_PASSES_PARAMS_H

#include "gpu/sort/survey/params.h"

enum {
    KEYS_ONLY_PER_THREAD = 32,  // keys of up to 32 bits that carry nothing leave registers for longer tiles
    WARPS_AT_ONCE = 4,          // a thread sums the digit counters of this many warps in one unrolled step
};

// The ragged segments whose lengths lie in [shortest, longest]. Without a list, both are 0.
typedef struct listed_lengths {
    span_list list;
    uint64_t shortest, longest;
} listed_lengths;

SHARED_FUNCTION bool lists_length(const listed_lengths *listed, uint64_t length) {
    return listed->longest && length >= listed->shortest && length <= listed->longest;
}

#endif
