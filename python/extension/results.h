// The values and indices that sort and top_k return. Making them here lets a common call take one step: in
// Python, the checks and the allocations take as long as a small job's kernel.
#pragma once

#include "call.h"
#include "layout.h"

typedef struct result_pair {
    PyObject *tuple;  // owned: (values, indices)
    void *values, *indices;
    uint64_t row_stride;
} result_pair;

// The numbers, each divided by `unit`.
PyObject *tuple_of(const int64_t *numbers, int count, int64_t unit);

// Rewrites the strides as those of a new array, the last dimension fastest. Returns whether they were those.
bool make_dense(array_view *view);

// Whether an array lies as a new one would, but for gaps between the rows of its last dimension if that is
// `axis`. `*row_stride` is then the library's, and 0 where there are no gaps.
bool lies_in_order(const array_view *view, int axis, uint64_t *row_stride);

// Reads the arguments at `position` and after it. Each is an array to write, True for a new one, or None.
// New arrays have the shape and strides of `dense`, or if that is NULL, the keys' shape and order of
// dimensions. The caller releases the tuple even after a failure.
bool read_results(python_call *call, int position, const row_layout *layout, const array_view *dense,
                  result_pair *results);
