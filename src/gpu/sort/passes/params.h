// The shapes that radix passes and partition passes share between host and device.
#ifndef LANESORT_GPU_SORT_PASSES_PARAMS_H
#define LANESORT_GPU_SORT_PASSES_PARAMS_H

#include "gpu/sort/survey/params.h"

enum {
    KEYS_ONLY_PER_THREAD = 32,  // keys of up to 32 bits that carry nothing leave registers for longer tiles
    WARPS_AT_ONCE = 4,          // a thread sums the digit counters of this many warps in one unrolled step
};

#endif
