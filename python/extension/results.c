#include "results.h"

#include <string.h>

// Where there are no elements, a new array's strides count each empty dimension as one of length 1.
static void find_dense_strides(int ndim, const int64_t *shape, int64_t unit, int64_t *strides) {
    for (int d = ndim - 1; d >= 0; d--) {
        strides[d] = unit;
        unit *= shape[d] ? shape[d] : 1;
    }
}

static bool has_dense_strides(const array_view *view) {
    int64_t strides[MOST_DIMENSIONS];
    find_dense_strides(view->ndim, view->shape, view->item_size, strides);
    return memcmp(strides, view->strides, (size_t)view->ndim * sizeof *strides) == 0;
}

bool lies_in_order(const array_view *view, int axis, uint64_t *row_stride) {
    array_view dense = *view;
    find_dense_strides(view->ndim, view->shape, view->item_size, dense.strides);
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

// Finds the hook that allocates directly on the keys' device, or None.
static bool find_allocator(python_call *call) {
    const bool on_host = call->keys.gpu == ON_HOST;
    call->allocation.direct = call_hook(call, on_host ? HOOK_ALLOCATE_ON_HOST : HOOK_ALLOCATE_ON_GPU);
    int32_t gpus = 0;
    if (on_host || call->allocation.direct == Py_None ||
        (lanesort_gpu_count(&gpus) == LANESORT_OK && gpus == 1))
        return true;
    PyObject *current = PyObject_CallNoArgs(call_hook(call, HOOK_CURRENT_GPU));
    if (current && PyLong_AsLong(current) != call->keys.gpu) call->allocation.direct = Py_None;
    Py_XDECREF(current);
    return !PyErr_Occurred();
}

// Most results of a call have one shape, so its tuples are kept.
static bool describe_shape(allocation *last, int ndim, const int64_t *lengths) {
    const size_t size = (size_t)ndim * sizeof *lengths;
    if (last->shape && last->ndim == ndim && memcmp(last->lengths, lengths, size) == 0) return true;
    last->ndim = ndim;
    memcpy(last->lengths, lengths, size);
    int64_t steps[MOST_DIMENSIONS];
    find_dense_strides(ndim, lengths, 1, steps);
    Py_XDECREF(last->shape);
    Py_CLEAR(last->strides);
    last->shape = tuple_of(lengths, ndim, 1);
    if (last->shape) last->strides = tuple_of(steps, ndim, 1);
    return last->strides != NULL;
}

PyObject *new_array(python_call *call, PyObject *dtype, int ndim, const int64_t *lengths) {
    allocation *how = &call->allocation;
    if ((!how->direct && !find_allocator(call)) || !describe_shape(how, ndim, lengths)) return NULL;
    if (call_hook(call, HOOK_ARRAY_TYPE) != Py_None)
        return PyObject_CallFunctionObjArgs(call_hook(call, HOOK_ARRAY_TYPE), how->shape, dtype, NULL);
    if (how->direct != Py_None)
        return PyObject_CallFunctionObjArgs(how->direct, how->shape, how->strides, dtype, NULL);
    return PyObject_CallFunctionObjArgs(call_hook(call, HOOK_EMPTY), call->args[ARG_KEYS], how->shape, dtype,
                                        NULL);
}

bool set_result(python_call *call, Py_ssize_t place, PyObject *result) {
    return result && PyTuple_SetItem(call->results, place, result) == 0;
}

bool new_result(python_call *call, Py_ssize_t place, PyObject *dtype, int ndim, const int64_t *shape,
                void **data_out) {
    PyObject *array = new_array(call, dtype, ndim, shape);
    array_view view;
    if (!set_result(call, place, array) || !view_read(&view, &call->reader, array)) return false;
    *data_out = view.data;
    return true;
}

bool read_result(python_call *call, Py_ssize_t place, PyObject *given, PyObject *dtype,
                 const array_view *like, PyObject *model, array_view *view_out) {
    if (given != Py_True) {
        return call_read_out(call, view_out, given) && call_check_dtype(call, given, "out", dtype) &&
               view_has_shape(view_out, like) && set_result(call, place, Py_NewRef(given));
    }
    PyObject *array = model && !has_dense_strides(like)
                          ? PyObject_CallFunctionObjArgs(call_hook(call, HOOK_EMPTY_LIKE), model, dtype, NULL)
                          : new_array(call, dtype, like->ndim, like->shape);
    return set_result(call, place, array) && view_read(view_out, &call->reader, array);
}

bool read_results(python_call *call, int position, const row_layout *layout, const array_view *like,
                  PyObject *model, result_pair *results) {
    *results = (result_pair){0};
    for (int place = 0; place < 2; place++) {
        PyObject *given = call_argument(call, position + place);
        PyObject *dtype = place ? call_index_dtype(call) : call->key_dtype;
        array_view view;
        if (given == Py_None) continue;
        if (!read_result(call, place, given, dtype, like, model, &view) || !view_is_aligned(&view) ||
            !layout_fits(layout, &view, &results->row_stride)) {
            return false;
        }
        *(place ? &results->indices : &results->values) = view.data;
    }
    return true;
}
