// The kernels of the instruction set that this translation unit is compiled for.
#ifndef LANESORT_CPU_TABLE_H
#define LANESORT_CPU_TABLE_H

#include "codec.h"
#include "finish.h"
#include "merge.h"
#include "survey.h"

static const cpu_kernels kernel_table = {
    .encode = encode,
    .decode = decode,
    .extract_indices = extract_indices,
    .classify = classify,
    .find_span = find_span,
    .find_trend = find_trend,
    .find_tie = find_tie,
    .merge = merge,
    .sort = sort_words,
};

#endif
