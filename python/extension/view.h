// Where an array's elements lie, in one form for every framework.
#pragma once

#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

#include "dlpack.h"

// The headers of Python 3.12 and later define these without the new reference that 3.11 needs, and one
// build of this module serves all of them.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED

enum { MOST_DIMENSIONS = 64 };  // NumPy's limit
enum { ON_HOST = -1 };

// A view owns nothing: it is valid while the caller holds the array.
typedef struct array_view {
    char *data;
    int32_t gpu;  // or ON_HOST
    int ndim;
    int64_t item_size;
    int64_t shape[MOST_DIMENSIONS];
    int64_t strides[MOST_DIMENSIONS];  // in bytes
} array_view;

static inline bool view_has_elements(const array_view *view) {
    for (int d = 0; d < view->ndim; d++) {
        if (view->shape[d] == 0) return false;
    }
    return view->item_size > 0;
}

static inline bool view_is_aligned(const array_view *view) {
    return ((uintptr_t)view->data & (uintptr_t)(view->item_size - 1)) == 0;
}

// Whether the first `ndim` dimensions have these lengths.
static inline bool view_starts_with(const array_view *view, int ndim, const int64_t *shape) {
    for (int d = 0; d < ndim; d++) {
        if (d == view->ndim || view->shape[d] != shape[d]) return false;
    }
    return true;
}

static inline bool view_has_shape(const array_view *view, const array_view *like) {
    return view->ndim == like->ndim && view_starts_with(view, like->ndim, like->shape);
}

// Elements from one index of dimension `d` to the next, or 0 unless that is whole and positive.
static inline uint64_t view_step(const array_view *view, int d) {
    if (view->shape[d] <= 1) return 1;
    const int64_t stride = view->strides[d];
    return stride > 0 && stride % view->item_size == 0 ? (uint64_t)(stride / view->item_size) : 0;
}

static inline bool view_is_dense_vector(const array_view *view) {
    return view->ndim == 1 && view_is_aligned(view) && view_step(view, 0) == 1;
}

// How one framework's arrays are read: through its table, else its function, else the buffer protocol.
typedef struct array_reader {
    const dlpack_exchange *table;
    PyObject *describe;  // borrowed
} array_reader;

// These set a Python exception when they return false.

// `given` is Hooks.reader of lanesort/_frameworks/base.py.
bool reader_open(array_reader *reader, PyObject *given);

bool view_of_tensor(array_view *view, const dlpack_tensor *tensor);

// `tuple` is a Placement with the GPU's ordinal added.
bool view_of_tuple(array_view *view, PyObject *tuple);

bool view_read(array_view *view, const array_reader *reader, PyObject *array);
