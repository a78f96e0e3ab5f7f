// What the operations share when XLA calls them: buffers, options, the stream, scratch and errors.
// lanesort/_frameworks/xla/ makes the calls. XLA's threads hold no GIL, so nothing here may use Python.
#pragma once

#include "../call.h"
#include "abi.h"

// A call's one attribute is a list of integers. It starts with these, and the operation's own follow.
enum { OPTION_FLAGS, OPTION_THREADS, OPTION_ABSENT_OPERANDS, OPTION_ABSENT_RESULTS, COMMON_OPTIONS };

// An operation takes its buffers in a fixed order. Those that a call leaves out have a bit in `absent`.
typedef struct buffer_queue {
    const xla_buffer *const *next;
    uint64_t absent;
} buffer_queue;

typedef struct xla_call {
    const xla_frame *frame;
    bool on_gpu;
    int64_t flags, threads;
    const int64_t *options;  // the operation's own
    size_t option_count;
    buffer_queue operands, results;
} xla_call;

// A buffer that is left out has no data and no type.
typedef struct xla_array {
    void *data;
    lanesort_type type;
    int64_t ndim;
    const int64_t *shape;
} xla_array;

xla_array xla_take(buffer_queue *queue);

// The product of the dimensions from `first` up to, but without, `end`.
uint64_t xla_extent(const xla_array *array, int64_t first, int64_t end);

static inline uint64_t xla_size(const xla_array *array) { return xla_extent(array, 0, array->ndim); }

// Returns NULL, or an error for XLA to raise.
xla_error *xla_run(const xla_call *call, operation *op, const void *args);

// Answers XLA's question about the version, or else hands the call to `serve`.
xla_error *xla_handle(const xla_frame *frame, bool on_gpu, xla_error *(*serve)(xla_call *call));

xla_error *xla_fail(const xla_call *call, int code, const char *reason);
