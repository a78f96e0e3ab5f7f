#include "call.h"

enum { ARG_COLUMNS = COMMON_ARGS, ARG_COLUMN_FLAGS, ARG_INDICES };

DEFINE_OPERATION(lexsort);

static bool read_column(python_call *call, lanesort_column *column, Py_ssize_t i) {
    PyObject *given = PyTuple_GetItem(call_argument(call, ARG_COLUMNS), i);
    PyObject *given_flags = PyTuple_GetItem(call_argument(call, ARG_COLUMN_FLAGS), i);
    if (!given || !given_flags) return false;
    const long flags = PyLong_AsLong(given_flags);
    array_view keys;
    lanesort_type type = LANESORT_DEFAULT_TYPE;
    if (PyErr_Occurred() || !call_read(call, &keys, given, "a column") ||
        !call_find_type(call, given, &type)) {
        return false;
    }
    *column = (lanesort_column)LANESORT_COLUMN(.key_type = type, .keys = keys.data);
    call->fits &= type != LANESORT_DEFAULT_TYPE && keys.ndim == 1 && keys.shape[0] == call->keys.shape[0];
    if (!call->fits) return true;
    column->stride = view_step(&keys, 0);
    column->descending = flags & FLAG_DESCENDING;
    column->nan_largest = flags & FLAG_NAN_LARGEST;
    call->fits = column->stride != 0 && view_is_aligned(&keys);
    return true;
}

static bool read_and_sort(python_call *call, lanesort_column *columns, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!read_column(call, &columns[i], i)) return false;
    }
    PyObject *out = call_argument(call, ARG_INDICES);
    lanesort_lexsort_args args = LANESORT_LEXSORT_ARGS(.columns = columns, .column_count = (size_t)count);
    args.index_type = call_index_type(call);
    array_view indices;
    if (!call_check_type(call, out, "out", args.index_type) || !call_read(call, &indices, out, "out")) {
        return false;
    }
    args.length = (uint64_t)indices.shape[0];
    args.indices_out = indices.data;
    return !call->fits || call_run(call, &lexsort, &args);
}

PyObject *python_lexsort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    python_call call;
    if (!call_open(&call, args, count)) return NULL;
    const Py_ssize_t column_count = PyTuple_Size(call_argument(&call, ARG_COLUMNS));
    if (column_count < 0) return NULL;
    lanesort_column *columns = PyMem_Calloc((size_t)column_count, sizeof *columns);
    if (!columns) return PyErr_NoMemory();
    const bool succeeded = !call.fits || read_and_sort(&call, columns, column_count);
    PyMem_Free(columns);
    return call_close(&call, succeeded, Py_NewRef(Py_True));
}
