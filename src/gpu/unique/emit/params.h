// The parameters of emit.cu.
#ifndef LANESORT_GPU_UNIQUE_EMIT_PARAMS_H
#define LANESORT_GPU_UNIQUE_EMIT_PARAMS_H

#include "core/unique_job.h"
#include "gpu/marks/params.h"

typedef struct emit_params {
    const uint32_t *wanted;
    mark_table marks;
    column keys;     // in the order of the marks
    column indices;  // the elements' input positions; none: they lie in input order
    column firsts;   // `out.first_indices`, or scratch if only the gather needs them
    group_outputs out;
} emit_params;

// Copies row firsts[g] to keys[g] for each group within the capacity, in words of `keys.width` bytes.
typedef struct gather_rows_params {
    column rows, keys, firsts;
    uint64_t row_words, capacity;
    const uint64_t *count;
    bool padded;
} gather_rows_params;

#endif
