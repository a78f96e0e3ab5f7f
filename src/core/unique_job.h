// A checked call of lanesort_unique, in the one form that both back ends take. Host and device code both
// include this file.
#ifndef LANESORT_CORE_UNIQUE_JOB_H
#define LANESORT_CORE_UNIQUE_JOB_H

#include "core/key_rows.h"
#include "lanesort.h"

// The fields of lanesort_unique_args of like names. Any pointer may be NULL.
typedef struct group_outputs {
    uint64_t *count;
    void *keys, *counts, *first_indices, *offsets, *inverse, *indices;
    uint32_t *status;  // only in device memory
    uint64_t capacity;
    uint32_t index_width;  // 4 or 8
    bool padded;
} group_outputs;

// The elements are the rows of a matrix. Those of an array have one column. There may be no rows or no
// columns. Numbered keys may be out of range.
typedef struct unique_job {
    key_rows rows;
    lanesort_grouping grouping;
    bool nans_apart;  // only with float keys
    group_outputs out;
} unique_job;

// Whether any output depends on where the groups begin and end.
static inline bool needs_groups(const unique_job *job) {
    const group_outputs *out = &job->out;
    if (out->counts || out->first_indices || out->offsets) return true;
    return job->grouping != LANESORT_GROUPING_NUMBERED && (out->count || out->keys || out->inverse);
}

#endif
