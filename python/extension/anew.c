// The plain calls of lanesort.torch in one step: checks, new values and indices, and the work. In Python the
// first two take as long as a small job's kernel.
#include "call.h"
#include "operations.h"

// The members of `tools`.
enum {
    TOOL_READER,
    TOOL_SCRATCH,
    TOOL_KEY_TYPES,
    TOOL_INDEX_DTYPE,
    TOOL_ALLOCATE_ON_HOST,
    TOOL_ALLOCATE_ON_GPU,
    TOOL_CURRENT_GPU,
    TOOL_THREADS,
    TOOL_DTYPE_NAME,
    TOOL_COUNT
};

enum { ANEW_TOOLS, ANEW_KEYS, ANEW_AXIS, ANEW_DESCENDING, ANEW_K };

typedef struct plain_call {
    PyObject *tools[TOOL_COUNT];  // borrowed, like the key type
    PyObject *dtype, *key_type;
    array_view results;  // the keys' view, until the results' shape is known
    int axis;
} plain_call;

// Anything but an int gives a value that no check passes.
static long long exact_integer(PyObject *object) {
    int overflows = 0;
    const long long value =
        PyLong_CheckExact(object) ? PyLong_AsLongLongAndOverflow(object, &overflows) : LLONG_MIN;
    return overflows ? LLONG_MIN : value;
}

// Rewrites the strides as dense ones in elements. Returns whether that is what they were.
static bool make_dense(array_view *view) {
    bool was_dense = true;
    int64_t stride = 1;
    for (int d = view->ndim - 1; d >= 0; d--) {
        was_dense &= view->strides[d] == stride * view->item_size;
        view->strides[d] = stride;
        stride *= view->shape[d] ? view->shape[d] : 1;
    }
    return was_dense;
}

static bool is_current_gpu(const plain_call *call) {
    PyObject *current = PyObject_CallNoArgs(call->tools[TOOL_CURRENT_GPU]);
    const bool is_current = current && exact_integer(current) == call->results.gpu;
    Py_XDECREF(current);
    return is_current;
}

// False, perhaps with an exception set, for a call that is not plain.
static bool read_call(plain_call *call, PyObject *const *args) {
    for (int i = 0; i < TOOL_COUNT; i++) {
        call->tools[i] = PyTuple_GetItem(args[ANEW_TOOLS], i);
        if (!call->tools[i]) return false;
    }
    call->dtype = PyObject_GetAttr(args[ANEW_KEYS], call->tools[TOOL_DTYPE_NAME]);
    call->key_type = call->dtype ? PyDict_GetItemWithError(call->tools[TOOL_KEY_TYPES], call->dtype) : NULL;
    array_reader reader;
    if (!call->key_type || !reader_open(&reader, call->tools[TOOL_READER]) ||
        !view_read(&call->results, &reader, args[ANEW_KEYS])) {
        return false;
    }
    const int ndim = call->results.ndim;
    const long long axis = exact_integer(args[ANEW_AXIS]);
    if (axis < -ndim || axis >= ndim || !PyBool_Check(args[ANEW_DESCENDING])) return false;
    call->axis = (int)(axis < 0 ? axis + ndim : axis);
    return view_is_aligned(&call->results) && make_dense(&call->results) &&
           (call->results.gpu == ON_HOST || is_current_gpu(call));
}

static PyObject *tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *allocate_results(const plain_call *call) {
    const array_view *view = &call->results;
    PyObject *allocate = call->tools[view->gpu == ON_HOST ? TOOL_ALLOCATE_ON_HOST : TOOL_ALLOCATE_ON_GPU];
    PyObject *dtypes[] = {call->dtype, call->tools[TOOL_INDEX_DTYPE]};
    PyObject *shape = tuple_of(view->shape, view->ndim);
    PyObject *strides = shape ? tuple_of(view->strides, view->ndim) : NULL;
    PyObject *results = strides ? PyTuple_New(2) : NULL;
    for (int i = 0; results && i < 2; i++) {
        PyObject *array = PyObject_CallFunctionObjArgs(allocate, shape, strides, dtypes[i], NULL);
        if (!array || PyTuple_SetItem(results, i, array) != 0) Py_CLEAR(results);
    }
    Py_XDECREF(shape);
    Py_XDECREF(strides);
    return results;
}

// `k` is NULL for a sort. Returns what the operation does.
static PyObject *fill_results(const plain_call *call, PyObject *const *args, PyObject *k, PyObject *results) {
    // Python shares its small integers and the empty tuple, so making these cannot fail.
    PyObject *zero = PyLong_FromLong(0), *none = Py_None, *empty = PyTuple_New(0);
    PyObject *flags =
        PyLong_FromLong(FLAG_NAN_LARGEST | (args[ANEW_DESCENDING] == Py_True ? FLAG_DESCENDING : 0));
    PyObject *threads =
        call->results.gpu == ON_HOST ? PyObject_CallNoArgs(call->tools[TOOL_THREADS]) : Py_NewRef(zero);
    PyObject *values = PyTuple_GetItem(results, 0), *indices = PyTuple_GetItem(results, 1);
#define SHARED_ARGS                                                                                      \
    call->tools[TOOL_READER], call->tools[TOOL_SCRATCH], zero, threads, args[ANEW_KEYS], call->key_type, \
        args[ANEW_AXIS], flags
    PyObject *const for_sort[] = {SHARED_ARGS, values, indices, empty, empty, none, none};
    PyObject *const for_top_k[] = {SHARED_ARGS, k, values, indices, none, none};
#undef SHARED_ARGS
    PyObject *fits = NULL;
    if (threads) {
        fits = k ? python_top_k(NULL, for_top_k, sizeof for_top_k / sizeof(PyObject *))
                 : python_sort(NULL, for_sort, sizeof for_sort / sizeof(PyObject *));
    }
    Py_XDECREF(threads);
    Py_XDECREF(flags);
    Py_XDECREF(empty);
    Py_XDECREF(zero);
    return fits;
}

static PyObject *serve(plain_call *call, PyObject *const *args, PyObject *k) {
    if (!read_call(call, args)) {
        PyErr_Clear();  // the general way raises the error that torch would
        Py_RETURN_NONE;
    }
    if (k) {
        const long long kept = exact_integer(k);
        if (kept < 0 || kept > call->results.shape[call->axis]) Py_RETURN_NONE;
        call->results.shape[call->axis] = kept;
        make_dense(&call->results);
    }
    PyObject *results = allocate_results(call);
    if (!results || !view_has_elements(&call->results)) return results;
    PyObject *fits = fill_results(call, args, k, results);
    if (fits != Py_True) {
        Py_DECREF(results);
        results = fits ? Py_NewRef(Py_None) : NULL;
    }
    Py_XDECREF(fits);
    return results;
}

PyObject *python_anew(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    if (count != ANEW_K && count != ANEW_K + 1)
        return PyErr_Format(PyExc_TypeError, "got %zd arguments", count);
    if (args[ANEW_TOOLS] == Py_None) Py_RETURN_NONE;
    plain_call call;
    call.dtype = NULL;
    PyObject *results = serve(&call, args, count > ANEW_K ? args[ANEW_K] : NULL);
    Py_XDECREF(call.dtype);
    return results;
}
