// Reads the arguments of a call.
#include "call.h"

#include <stdio.h>

static bool is_as_given(const python_call *call) { return call->flags & FLAG_AS_GIVEN; }

// Whether the framework lets an array that nothing has checked be used as it is.
static bool is_taken(const python_call *call, hook test, PyObject *array) {
    if (!is_as_given(call)) return true;
    PyObject *answer = PyObject_CallFunctionObjArgs(call_hook(call, test), array, NULL);
    const bool is_true = answer == Py_True;
    Py_XDECREF(answer);
    return is_true;
}

// torch's readers refuse sparse tensors and other devices' tensors, for which Python has better words.
static bool read_or_decline(const python_call *call, array_view *view, PyObject *array) {
    if (view_read(view, &call->reader, array)) return true;
    if (call->reader.table || PyErr_ExceptionMatches(PyExc_BufferError)) PyErr_Clear();
    return false;
}

static bool find_type(const python_call *call, PyObject *dtype, lanesort_type *type_out) {
    PyObject *code = PyObject_GetItem(call_hook(call, HOOK_TYPES), dtype);
    if (!code && PyErr_ExceptionMatches(PyExc_KeyError)) PyErr_Clear();
    *type_out = code ? (lanesort_type)PyLong_AsLong(code) : LANESORT_DEFAULT_TYPE;
    Py_XDECREF(code);
    return *type_out != LANESORT_DEFAULT_TYPE;
}

static bool read_threads(python_call *call) {
    PyObject *given = call->args[ARG_THREADS];
    int64_t threads = 0;
    if (given != Py_None && !read_integer(given, is_as_given(call), INT64_MAX, &threads)) return false;
    call->threads = threads > INT32_MAX ? INT32_MAX : (uint32_t)threads;
    return true;
}

// The frameworks' rules for keys without dimensions or elements differ, and are Python's to apply.
static bool read_keys(python_call *call) {
    PyObject *keys = call->args[ARG_KEYS];
    const bool is_plain = (PyObject *)Py_TYPE(keys) == call_hook(call, HOOK_ARRAY_TYPE);
    if (!is_plain && !is_taken(call, HOOK_TAKES, keys)) return false;
    call->key_dtype = PyObject_GetAttr(keys, dtype_attribute);
    return call->key_dtype && find_type(call, call->key_dtype, &call->key_type) &&
           reader_open(&call->reader, call_hook(call, HOOK_READER)) &&
           read_or_decline(call, &call->keys, keys) && view_is_aligned(&call->keys) &&
           (!is_as_given(call) || (call->keys.ndim && view_has_elements(&call->keys)));
}

PyObject *call_serve(bool (*serve)(python_call *call), Py_ssize_t result_count, PyObject *const *args,
                     Py_ssize_t count) {
    if (count < COMMON_ARGS || PyTuple_Size(args[ARG_HOOKS]) != HOOK_COUNT)
        return PyErr_Format(PyExc_TypeError, "the arguments must start with hooks, keys, flags and threads");
    python_call call;
    call.args = args;
    call.count = count;
    call.flags = PyLong_AsLong(args[ARG_FLAGS]);
    call.allocation.direct = call.allocation.shape = call.allocation.strides = call.key_dtype = NULL;
    call.results = PyErr_Occurred() ? NULL : PyTuple_New(result_count);
    if (!call.results) return NULL;
    for (Py_ssize_t i = 0; i < result_count; i++) (void)PyTuple_SetItem(call.results, i, Py_NewRef(Py_None));
    const bool is_served = read_threads(&call) && read_keys(&call) && serve(&call);
    Py_XDECREF(call.key_dtype);
    Py_XDECREF(call.allocation.shape);
    Py_XDECREF(call.allocation.strides);
    if (is_served) return call.results;
    Py_DECREF(call.results);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

bool read_integer(PyObject *given, int64_t least, int64_t most, int64_t *value_out) {
    int is_unusable = !PyLong_CheckExact(given);
    *value_out = is_unusable ? 0 : PyLong_AsLongLongAndOverflow(given, &is_unusable);
    return !is_unusable && *value_out >= least && *value_out <= most;
}

bool call_read_axis(const python_call *call, int position, int *axis_out) {
    const int ndim = call->keys.ndim ? call->keys.ndim : 1;
    int64_t axis = 0;
    if (!read_integer(call_argument(call, position), -ndim, ndim - 1, &axis)) return false;
    *axis_out = (int)(axis < 0 ? axis + ndim : axis);
    return true;
}

typedef struct device_name {
    char text[24];
} device_name;

static device_name name_device(int32_t gpu) {
    device_name name = {"the CPU"};
    if (gpu != ON_HOST) (void)snprintf(name.text, sizeof name.text, "GPU %d", (int)gpu);
    return name;
}

static bool read_beside_keys(const python_call *call, array_view *view, PyObject *array, const char *name) {
    if (!(is_as_given(call) ? read_or_decline(call, view, array) : view_read(view, &call->reader, array)))
        return false;
    if (view->gpu == call->keys.gpu) return true;
    PyErr_Format(PyExc_ValueError, "%s is on %s, but the keys are on %s", name, name_device(view->gpu).text,
                 name_device(call->keys.gpu).text);
    return false;
}

bool call_read(const python_call *call, array_view *view, PyObject *array, const char *name) {
    return is_taken(call, HOOK_TAKES, array) && read_beside_keys(call, view, array, name);
}

bool call_read_out(const python_call *call, array_view *view, PyObject *array) {
    return is_taken(call, HOOK_TAKES_OUT, array) && read_beside_keys(call, view, array, "out");
}

bool call_find_type(const python_call *call, PyObject *array, lanesort_type *type_out) {
    PyObject *dtype = PyObject_GetAttr(array, dtype_attribute);
    const bool is_found = dtype && find_type(call, dtype, type_out);
    Py_XDECREF(dtype);
    return is_found;
}

bool call_check_dtype(const python_call *call, PyObject *array, const char *name, PyObject *dtype) {
    PyObject *found = PyObject_GetAttr(array, dtype_attribute);
    const int is_equal = found ? PyObject_RichCompareBool(found, dtype, Py_EQ) : -1;
    if (is_equal == 0 && !is_as_given(call))
        PyErr_Format(PyExc_TypeError, "%s has dtype %S, but must be %S", name, found, dtype);
    Py_XDECREF(found);
    return is_equal == 1;
}

bool call_read_integers(const python_call *call, array_view *view, PyObject *array, const char *name,
                        lanesort_type *type_out) {
    if (!call_read(call, view, array, name)) return false;
    const bool is_narrow = view->item_size == sizeof(int32_t);
    *type_out = is_narrow ? LANESORT_INT32 : LANESORT_INT64;
    return !view_has_elements(view) ||
           call_check_dtype(call, array, name, call_hook(call, is_narrow ? HOOK_INT32 : HOOK_INT64));
}

bool call_read_offsets(const python_call *call, int position, const void **offsets_out,
                       lanesort_type *type_out, uint64_t *segments_out) {
    array_view offsets;
    if (!call_read_integers(call, &offsets, call_argument(call, position), "offsets", type_out) ||
        !view_is_dense_vector(&offsets) || offsets.shape[0] == 0 || call->keys.ndim != 1) {
        return false;
    }
    *offsets_out = offsets.data;
    *segments_out = (uint64_t)offsets.shape[0] - 1;
    return true;
}
