// A checked top-k, in the one form that both back ends take.
#ifndef LANESORT_CORE_TOP_K_JOB_H
#define LANESORT_CORE_TOP_K_JOB_H

#include "core/array_shape.h"
#include "core/key_order.h"
#include "lanesort.h"

// It selects from rows * inner sequences. A back end never sees a job without outputs to write, except that
// one which the GPU must check always reaches it.
typedef struct top_k_job {
    key_order order;
    array_shape in, out;  // out.length is k
    bool unsorted;
    uint64_t fill;  // the bits of the padding's key

    const void *keys;
    void *keys_out;        // or NULL
    void *indices_out;     // or NULL
    uint32_t index_width;  // 4 or 8

    const void *lengths;    // one for each sequence, or NULL; already validated if in host memory
    const void *offsets;    // or else `out.rows` + 1 of these, for segments of the one row of `in`
    uint32_t length_width;  // of either
    uint32_t *status_out;   // only in device memory; may be NULL
} top_k_job;

static inline bool top_k_has_outputs(const top_k_job *job) {
    return (job->keys_out || job->indices_out) && has_elements(job->out);
}

static inline array_shape top_k_lengths_shape(const top_k_job *job) {
    return (array_shape){job->in.rows, 1, job->in.inner, job->in.inner};
}

// The bits of a key that none follows. A stable sort leaves padding of it behind every true key.
static inline uint64_t last_key(const key_order *order) {
    if (order->kind == KEY_INTEGER) return ~order->flip & (2 * order->sign - 1);
    if (order->kind == KEY_BOOL) return !order->flip;
    return order->infinity | (order->ordered_nan > order->sign ? 1 : order->sign);
}

#endif
