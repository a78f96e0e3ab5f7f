#include "call.h"
#include "operations.h"

enum { ARG_COLUMNS = COMMON_ARGS, ARG_KEY_TYPES, ARG_FLAGS, ARG_INDICES, LEXSORT_ARGS };

DEFINE_OPERATION(lexsort);

static bool read_integer_at(long *value, PyObject *tuple, Py_ssize_t i) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    return item && read_integer(value, item);
}

static bool read_column(const python_call *call, lanesort_column *column, Py_ssize_t i, bool *fits) {
    PyObject *given = PyTuple_GetItem(call->args[ARG_COLUMNS], i);
    array_view keys;
    long key_type = 0, flags = 0;
    if (!given || !call_read(call, &keys, given, "a column") ||
        !read_integer_at(&key_type, call->args[ARG_KEY_TYPES], i) ||
        !read_integer_at(&flags, call->args[ARG_FLAGS], i)) {
        return false;
    }
    *column = (lanesort_column)LANESORT_COLUMN(.key_type = (lanesort_type)key_type, .keys = keys.data);
    column->stride = view_step(&keys, 0);
    column->descending = flags & FLAG_DESCENDING;
    column->nan_largest = flags & FLAG_NAN_LARGEST;
    *fits &= column->stride != 0 && view_is_aligned(&keys);
    return true;
}

static bool read_and_sort(python_call *call, lanesort_column *columns, Py_ssize_t count, bool *fits) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!read_column(call, &columns[i], i, fits)) return false;
    }
    array_view indices;
    if (!call_read(call, &indices, call->args[ARG_INDICES], "out")) return false;
    lanesort_lexsort_args args = LANESORT_LEXSORT_ARGS(.columns = columns, .column_count = (size_t)count);
    args.length = (uint64_t)indices.shape[0];
    args.index_type = view_integer_type(&indices);
    args.indices_out = indices.data;
    return !*fits || call_run(call, &lexsort, &args);
}

PyObject *python_lexsort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    python_call call;
    if (!call_open(&call, args, count, LEXSORT_ARGS)) return NULL;
    const Py_ssize_t column_count = PyTuple_Size(args[ARG_COLUMNS]);
    if (column_count < 0) return NULL;
    lanesort_column *columns = PyMem_Calloc((size_t)column_count, sizeof *columns);
    if (!columns) return PyErr_NoMemory();
    bool fits = true;
    const bool succeeded = read_and_sort(&call, columns, column_count, &fits);
    PyMem_Free(columns);
    return succeeded ? PyBool_FromLong(fits) : NULL;
}
