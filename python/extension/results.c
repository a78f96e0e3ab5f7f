#include "results.h"

// How a call makes its new arrays. The objects are owned.
typedef struct allocation {
    PyObject *direct;  // the hook that allocates directly on the keys' device, or NULL; borrowed
    PyObject *shape, *strides;
} allocation;

bool make_dense(array_view *view) {
    bool was_dense = true;
    int64_t stride = view->item_size;
    for (int d = view->ndim - 1; d >= 0; d--) {
        was_dense &= view->strides[d] == stride;
        view->strides[d] = stride;
        stride *= view->shape[d] ? view->shape[d] : 1;
    }
    return was_dense;
}

bool lies_in_order(const array_view *view, int axis, uint64_t *row_stride) {
    array_view dense = *view;
    (void)make_dense(&dense);
    row_layout layout;
    layout_choose(&layout, &dense, axis);
    *row_stride = 0;
    if (!view_is_aligned(view) || !layout_fits(&layout, view, row_stride)) return false;
    if (*row_stride == (uint64_t)(layout.length * layout.inner)) *row_stride = 0;
    return *row_stride == 0 || axis == view->ndim - 1;
}

PyObject *tuple_of(const int64_t *numbers, int count, int64_t unit) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i] / unit);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static bool is_on_current_gpu(const python_call *call) {
    PyObject *current = PyObject_CallNoArgs(call_hook(call, HOOK_CURRENT_GPU));
    const bool is_current = current && PyLong_AsLong(current) == call->keys.gpu;
    Py_XDECREF(current);
    return is_current;
}

static bool prepare(allocation *how, const python_call *call, const array_view *dense) {
    const bool on_host = call->keys.gpu == ON_HOST;
    PyObject *direct = call_hook(call, on_host ? HOOK_ALLOCATE_ON_HOST : HOOK_ALLOCATE_ON_GPU);
    if (direct != Py_None && (on_host || is_on_current_gpu(call))) how->direct = direct;
    if (!PyErr_Occurred()) how->shape = tuple_of(dense->shape, dense->ndim, 1);
    if (how->shape && how->direct) how->strides = tuple_of(dense->strides, dense->ndim, dense->item_size);
    return !PyErr_Occurred();
}

static PyObject *allocate(const allocation *how, const python_call *call, bool for_indices) {
    PyObject *keys = call->args[ARG_KEYS], *array = NULL;
    const hook index_dtype = call_index_type(call) == LANESORT_INT32 ? HOOK_INT32 : HOOK_INT64;
    PyObject *dtype =
        for_indices ? Py_NewRef(call_hook(call, index_dtype)) : PyObject_GetAttr(keys, dtype_attribute);
    if (!dtype) return NULL;
    if (how->direct) {
        array = PyObject_CallFunctionObjArgs(how->direct, how->shape, how->strides, dtype, NULL);
    } else if (how->shape) {
        array = PyObject_CallFunctionObjArgs(call_hook(call, HOOK_EMPTY), keys, how->shape, dtype, NULL);
    } else {
        array = PyObject_CallFunctionObjArgs(call_hook(call, HOOK_EMPTY_LIKE), keys, dtype, NULL);
    }
    Py_DECREF(dtype);
    return array;
}

static bool read_result(python_call *call, PyObject *given, bool for_indices, const allocation *how,
                        const row_layout *layout, result_pair *results) {
    PyObject *array = given == Py_True ? allocate(how, call, for_indices) : Py_NewRef(given);
    if (!array || PyTuple_SetItem(results->tuple, for_indices, array) != 0) return false;
    if (array == Py_None) return true;
    array_view view;
    if (!call_read(call, &view, array, "out")) return false;
    // A new array has the type that was asked for, unless the framework has narrowed it.
    const lanesort_type type = for_indices ? call_index_type(call) : call->key_type;
    const bool is_trusted = given == Py_True && view.item_size == (int64_t)lanesort_type_size(type);
    if (!is_trusted && !call_check_type(call, array, "out", type)) return false;
    *(for_indices ? &results->indices : &results->values) = view.data;
    call->fits &= view_is_aligned(&view) && layout_fits(layout, &view, &results->row_stride);
    return true;
}

bool read_results(python_call *call, int position, const row_layout *layout, const array_view *dense,
                  result_pair *results) {
    PyObject *values = call_argument(call, position), *indices = call_argument(call, position + 1);
    allocation how = {0};
    const bool needs_shape = dense && (values == Py_True || indices == Py_True);
    results->tuple = PyTuple_New(2);
    const bool succeeded = results->tuple && (!needs_shape || prepare(&how, call, dense)) &&
                           read_result(call, values, false, &how, layout, results) &&
                           read_result(call, indices, true, &how, layout, results);
    Py_XDECREF(how.shape);
    Py_XDECREF(how.strides);
    return succeeded;
}
