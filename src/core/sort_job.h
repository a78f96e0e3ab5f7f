// A checked sort, in the one form that both back ends take.
#ifndef LANESORT_CORE_SORT_JOB_H
#define LANESORT_CORE_SORT_JOB_H

#include "core/array_shape.h"
#include "core/key_order.h"
#include "lanesort.h"

typedef struct sort_payload {
    const void *in;
    void *out;  // never NULL
    size_t width;
} sort_payload;

// Element i of column j in row r lies at r * stride + i * inner + j. One array is one row with inner 1.
// With offsets, rows and inner are 1. A back end never sees a job without elements, except that one with
// `status_out` always reaches it.
typedef struct sort_job {
    key_order order;
    lanesort_algorithm algorithm;

    uint64_t rows, length, inner;
    uint64_t in_stride, out_stride;  // in elements; length * inner unless the rows have gaps

    const void *keys;
    void *keys_out;        // or NULL
    void *indices_out;     // or NULL
    uint32_t index_width;  // 4 or 8
    const sort_payload *payloads;
    size_t payload_count;

    const void *offsets;  // NULL unless the layout is segments; already validated if in host memory
    uint32_t offset_width;
    bool offsets_are_absent;  // there are no segments, and the GPU must not read `offsets`
    uint64_t segments;
    uint32_t *status_out;  // only for offsets in device memory; may be NULL
} sort_job;

static inline array_shape sort_input_shape(const sort_job *job) {
    return (array_shape){job->rows, job->length, job->inner, job->in_stride};
}

static inline array_shape sort_output_shape(const sort_job *job) {
    return (array_shape){job->rows, job->length, job->inner, job->out_stride};
}

#endif
