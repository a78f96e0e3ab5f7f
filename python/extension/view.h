// Where an array's elements lie, in one form for every framework.
#pragma once

#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

#include "dlpack.h"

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

// How one framework's arrays are read: through its table, else its function, else the buffer protocol.
typedef struct array_reader {
    const dlpack_exchange *table;
    PyObject *to_capsule;  // borrowed; takes an array and returns a "dltensor" capsule
} array_reader;

// Like every function of this module that returns bool, these set a Python exception when they return false.

// `given` is a "dlpack_exchange_api" capsule, a function or None.
bool reader_open(array_reader *reader, PyObject *given);

bool view_read(array_view *view, const array_reader *reader, PyObject *array);
