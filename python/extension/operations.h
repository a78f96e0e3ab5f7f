// The functions of lanesort._core, which lanesort/_core.pyi describes.
#pragma once

#include <Python.h>

// Exported torch programs store these flags, so their values must not change.

// The bits of `flags` for sort, lexsort and top_k. A sort's lanesort_algorithm lies above them.
enum { FLAG_DESCENDING = 1, FLAG_NAN_LARGEST = 2, FLAG_UNSTABLE = 4, ALGORITHM_SHIFT = 3 };

// Those for unique. A lanesort_grouping lies above them.
enum { FLAG_NANS_APART = 1, FLAG_UNPADDED = 2, GROUPING_SHIFT = 2 };

PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_lexsort(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_unique(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_top_k(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_anew(PyObject *module, PyObject *const *args, Py_ssize_t count);
