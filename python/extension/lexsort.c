#include "results.h"

enum { ARG_COLUMNS = COMMON_ARGS, ARG_COLUMN_FLAGS };

DEFINE_OPERATION(lexsort);

static bool read_column(const python_call *call, lanesort_column *column, Py_ssize_t i) {
    PyObject *given = PyTuple_GetItem(call_argument(call, ARG_COLUMNS), i);
    PyObject *given_flags = PyTuple_GetItem(call_argument(call, ARG_COLUMN_FLAGS), i);
    int64_t flags = 0;
    array_view keys;
    lanesort_type type = LANESORT_DEFAULT_TYPE;
    if (!given_flags || !read_integer(given_flags, 0, INT64_MAX, &flags) ||
        !call_read(call, &keys, given, "a column") || !call_find_type(call, given, &type) ||
        !view_has_shape(&keys, &call->keys)) {
        return false;
    }
    *column = (lanesort_column)LANESORT_COLUMN(.key_type = type, .descending = flags & FLAG_DESCENDING,
                                               .nan_largest = flags & FLAG_NAN_LARGEST, .keys = keys.data,
                                               .stride = view_step(&keys, 0));
    return column->stride != 0 && view_is_aligned(&keys);
}

static bool read_and_sort(python_call *call, lanesort_column *columns, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!read_column(call, &columns[i], i)) return false;
    }
    lanesort_lexsort_args args = LANESORT_LEXSORT_ARGS(.index_type = index_type_of(call->flags),
                                                       .length = (uint64_t)call->keys.shape[0],
                                                       .columns = columns, .column_count = (size_t)count);
    return new_result(call, 0, call_index_dtype(call), 1, call->keys.shape, &args.indices_out) &&
           call_run(call, lexsort, &args);
}

static bool serve(python_call *call) {
    const Py_ssize_t count = PyTuple_Size(call_argument(call, ARG_COLUMNS));
    if (count < 0 || call->keys.ndim != 1) return false;
    lanesort_column *columns = PyMem_Calloc((size_t)count, sizeof *columns);
    const bool is_served = columns ? read_and_sort(call, columns, count) : PyErr_NoMemory() != NULL;
    PyMem_Free(columns);
    return is_served;
}

PyObject *python_lexsort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    return call_serve(serve, 1, args, count);
}
