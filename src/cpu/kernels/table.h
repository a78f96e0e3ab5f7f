// The kernels of the instruction set that this translation unit is compiled for.
#pragma once

#include "bisect.h"
#include "codec.h"
#include "merge.h"
#include "sieve.h"
#include "sort.h"

#define KERNEL_TABLE                                                                              \
    {                                                                                             \
        encode, decode, extract_indices, classify, find_span, find_trend, find_tie, merge, split, \
            split_into, sieve, drop_repeats, count_equal, find_equal, bisect, sort_words          \
    }
