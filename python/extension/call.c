// Reads the arguments of a call.
#include "call.h"

#include <stdio.h>

bool call_open(python_call *call, PyObject *const *args, Py_ssize_t count) {
    if (count < COMMON_ARGS || PyTuple_Size(args[ARG_HOOKS]) != HOOK_COUNT) {
        PyErr_SetString(PyExc_TypeError, "the arguments must start with hooks, keys, flags and threads");
        return false;
    }
    call->args = args;
    call->count = count;
    call->flags = PyLong_AsLong(args[ARG_FLAGS]);
    if (PyErr_Occurred() || !reader_open(&call->reader, call_hook(call, HOOK_READER)) ||
        !call_find_type(call, args[ARG_KEYS], &call->key_type)) {
        return false;
    }
    call->fits = call->key_type != LANESORT_DEFAULT_TYPE;
    if (!call->fits) return true;
    if (view_read(&call->keys, &call->reader, args[ARG_KEYS])) {
        call->fits = view_is_aligned(&call->keys);
        return true;
    }
    // torch's readers refuse sparse tensors and other devices' tensors, for which the caller has better
    // words.
    if (!call->reader.table && !PyErr_ExceptionMatches(PyExc_BufferError)) return false;
    PyErr_Clear();
    call->fits = false;
    return true;
}

int64_t call_integer(python_call *call, int position, int64_t least, int64_t most) {
    PyObject *given = call_argument(call, position);
    int is_unusable = !PyLong_CheckExact(given);
    const int64_t value = is_unusable ? 0 : PyLong_AsLongLongAndOverflow(given, &is_unusable);
    if (!is_unusable && value >= least && value <= most) return value;
    call->fits = false;
    return 0;
}

int call_axis(python_call *call, int position) {
    const int ndim = call->keys.ndim ? call->keys.ndim : 1;
    const int axis = (int)call_integer(call, position, -ndim, ndim - 1);
    return axis < 0 ? axis + ndim : axis;
}

typedef struct device_name {
    char text[24];
} device_name;

static device_name name_device(int32_t gpu) {
    device_name name = {"the CPU"};
    if (gpu != ON_HOST) (void)snprintf(name.text, sizeof name.text, "GPU %d", (int)gpu);
    return name;
}

bool call_read(const python_call *call, array_view *view, PyObject *array, const char *name) {
    if (!view_read(view, &call->reader, array)) return false;
    if (view->gpu == call->keys.gpu) return true;
    PyErr_Format(PyExc_ValueError, "%s is on %s, but the keys are on %s", name, name_device(view->gpu).text,
                 name_device(call->keys.gpu).text);
    return false;
}

bool call_find_type(const python_call *call, PyObject *array, lanesort_type *type_out) {
    PyObject *dtype = PyObject_GetAttr(array, dtype_attribute);
    if (!dtype) return false;
    PyObject *code = PyObject_GetItem(call_hook(call, HOOK_TYPES), dtype);
    if (!code && PyErr_ExceptionMatches(PyExc_KeyError)) PyErr_Clear();
    *type_out = code ? (lanesort_type)PyLong_AsLong(code) : LANESORT_DEFAULT_TYPE;
    Py_XDECREF(code);
    Py_DECREF(dtype);
    return !PyErr_Occurred();
}

static bool refuse_type(PyObject *array, const char *name, const char *wanted) {
    PyObject *dtype = PyObject_GetAttr(array, dtype_attribute);
    if (dtype) PyErr_Format(PyExc_TypeError, "%s has dtype %S, but must be %s", name, dtype, wanted);
    Py_XDECREF(dtype);
    return false;
}

bool call_check_type(const python_call *call, PyObject *array, const char *name, lanesort_type type) {
    lanesort_type found = LANESORT_DEFAULT_TYPE;
    if (!call_find_type(call, array, &found)) return false;
    return found == type || refuse_type(array, name, lanesort_type_name(type));
}

bool call_read_integers(const python_call *call, array_view *view, PyObject *array, const char *name,
                        lanesort_type *type_out) {
    if (!call_read(call, view, array, name) || !call_find_type(call, array, type_out)) return false;
    if (*type_out == LANESORT_INT32 || *type_out == LANESORT_INT64) return true;
    return refuse_type(array, name, "int32 or int64");
}

bool call_read_word(const python_call *call, int position, void **address_out) {
    PyObject *word = call_argument(call, position);
    if (word == Py_None) return true;
    if (PyLong_Check(word)) {
        *address_out = PyLong_AsVoidPtr(word);
        return !PyErr_Occurred();
    }
    array_view view;
    lanesort_type type = LANESORT_DEFAULT_TYPE;
    if (!call_read_integers(call, &view, word, "the status or count", &type)) return false;
    *address_out = view.data;
    return true;
}

PyObject *call_close(const python_call *call, bool succeeded, PyObject *results) {
    if (succeeded && call->fits) return results;
    Py_XDECREF(results);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}
