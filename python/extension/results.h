// Makes a call's results, or takes the caller's. In Python, the checks and the allocations would take as long
// as a small job's kernel.
#pragma once

#include "call.h"
#include "layout.h"

// The numbers, each divided by `unit`.
PyObject *tuple_of(const int64_t *numbers, int count, int64_t unit);

// Whether an array lies as a new one would, but for gaps between the rows of its last dimension if that is
// `axis`. `*row_stride` is then the library's, and 0 where there are no gaps.
bool lies_in_order(const array_view *view, int axis, uint64_t *row_stride);

// A dense array on the keys' device.
PyObject *new_array(python_call *call, PyObject *dtype, int ndim, const int64_t *lengths);

// Takes over the reference to `result`, which may be NULL after a failure.
bool set_result(python_call *call, Py_ssize_t place, PyObject *result);

// Puts a new dense array among the results.
bool new_result(python_call *call, Py_ssize_t place, PyObject *dtype, int ndim, const int64_t *shape,
                void **data_out);

// The same as the caller asks: `given` is an array to write, or True for a new one. The result has the shape
// of `like`. A new one is dense, with the order of dimensions of `model` if that is given.
bool read_result(python_call *call, Py_ssize_t place, PyObject *given, PyObject *dtype,
                 const array_view *like, PyObject *model, array_view *view_out);

typedef struct result_pair {
    void *values, *indices;
    uint64_t row_stride;
} result_pair;

// The same for the values and the indices, which are the first two results. They are the argument at
// `position` and the next, may be None, and must follow the layout.
bool read_results(python_call *call, int position, const row_layout *layout, const array_view *like,
                  PyObject *model, result_pair *results);
