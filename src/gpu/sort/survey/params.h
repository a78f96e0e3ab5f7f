// The survey's parameters and its result. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_SURVEY_PARAMS_H
#define LANESORT_GPU_SORT_SURVEY_PARAMS_H

#include "gpu/device/types.h"

// Each flag rules out a shortcut: the keys are not sorted, do not all lie near the first key, or do not all
// share its low half.
enum { SURVEY_UNSORTED = 1, SURVEY_WIDE_RANGE = 2, SURVEY_LOW_BITS = 4, SURVEY_NO_SHORTCUT = 7 };

typedef struct survey_result {
    uint32_t flags;
    uint64_t first_key;
} survey_result;

typedef struct survey_params {
    key_order order;
    copy_columns copy;
    uint64_t rows, length;
    uint32_t refuted;      // flags that count as set from the start
    bool has_early_flags;  // an earlier kernel may have set flags
    const uint32_t *wanted, *standby;
    survey_result *result;
} survey_params;

#endif
