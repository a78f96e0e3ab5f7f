// lanesort._core.sort, which lanesort/_core.pyi describes.
#pragma once

#include <Python.h>

// The bits of its `flags`. A lanesort_algorithm lies above them.
enum { FLAG_DESCENDING = 1, FLAG_NAN_LARGEST = 2, FLAG_UNSTABLE = 4, ALGORITHM_SHIFT = 3 };

PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count);
