#include "view.h"

static bool set_ndim(array_view *view, int ndim) {
    view->ndim = ndim;
    if (ndim <= MOST_DIMENSIONS) return true;
    PyErr_Format(PyExc_ValueError, "an array has %d dimensions, but at most %d are supported", ndim,
                 MOST_DIMENSIONS);
    return false;
}

static bool set_device(array_view *view, const dlpack_tensor *tensor) {
    switch (tensor->device_type) {
    case DLPACK_CPU:
    case DLPACK_PINNED_HOST:
        view->gpu = ON_HOST;
        return true;
    case DLPACK_CUDA:
    case DLPACK_CUDA_MANAGED:
        view->gpu = tensor->device_id;
        return true;
    default:
        PyErr_Format(PyExc_TypeError, "an array lies on DLPack device type %d, neither the CPU nor CUDA",
                     (int)tensor->device_type);
        return false;
    }
}

bool view_of_tensor(array_view *view, const dlpack_tensor *tensor) {
    if (!set_ndim(view, tensor->ndim) || !set_device(view, tensor)) return false;
    if (tensor->type_bits * tensor->type_lanes % 8) {
        PyErr_Format(PyExc_TypeError, "an array has %d-bit elements, which are not whole bytes",
                     (int)tensor->type_bits);
        return false;
    }
    view->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    view->item_size = tensor->type_bits * tensor->type_lanes / 8;
    int64_t dense_stride = 1;
    for (int d = view->ndim - 1; d >= 0; d--) {
        view->shape[d] = tensor->shape[d];
        // Unsigned, so that a stride which a dimension of one element leaves meaningless cannot overflow.
        const uint64_t stride = (uint64_t)(tensor->strides ? tensor->strides[d] : dense_stride);
        view->strides[d] = (int64_t)(stride * (uint64_t)view->item_size);
        dense_stride *= tensor->shape[d];
    }
    return true;
}

static bool read_numbers(int64_t *numbers, int count, PyObject *tuple) {
    for (int d = 0; d < count; d++) {
        PyObject *number = PyTuple_GetItem(tuple, d);
        numbers[d] = number ? PyLong_AsLongLong(number) : -1;
        if (numbers[d] == -1 && PyErr_Occurred()) return false;
    }
    return true;
}

bool view_of_tuple(array_view *view, PyObject *tuple) {
    PyObject *address = NULL, *shape = NULL, *strides = NULL;
    long long item_size = 0;
    if (!PyArg_ParseTuple(tuple, "OLO!Oi", &address, &item_size, &PyTuple_Type, &shape, &strides,
                          &view->gpu)) {
        return false;
    }
    view->data = PyLong_AsVoidPtr(address);
    view->item_size = item_size;
    return !PyErr_Occurred() && set_ndim(view, (int)PyTuple_Size(shape)) &&
           read_numbers(view->shape, view->ndim, shape) && read_numbers(view->strides, view->ndim, strides);
}

// The capsule is only read, not renamed as consumed, so its own destructor releases the export.
static bool read_capsule(array_view *view, PyObject *capsule) {
    const dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    return tensor && view_of_tensor(view, tensor);
}

static bool read_description(array_view *view, PyObject *describe, PyObject *array) {
    PyObject *description = PyObject_CallFunctionObjArgs(describe, array, NULL);
    if (!description) return false;
    const bool is_read =
        PyTuple_Check(description) ? view_of_tuple(view, description) : read_capsule(view, description);
    Py_DECREF(description);
    return is_read;
}

// No format is asked for, so NumPy also exports the types that have none, such as datetime64 and bfloat16.
static bool read_buffer(array_view *view, PyObject *array) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) != 0) return false;
    const bool is_read = set_ndim(view, buffer.ndim);
    view->data = buffer.buf;
    view->gpu = ON_HOST;
    view->item_size = buffer.itemsize;
    for (int d = 0; is_read && d < buffer.ndim; d++) {
        view->shape[d] = buffer.shape[d];
        view->strides[d] = buffer.strides[d];
    }
    PyBuffer_Release(&buffer);
    return is_read;
}

bool reader_open(array_reader *reader, PyObject *given) {
    *reader = (array_reader){0};
    if (!PyCapsule_CheckExact(given)) {
        if (given != Py_None) reader->describe = given;
        return true;
    }
    const dlpack_exchange *table = PyCapsule_GetPointer(given, "dlpack_exchange_api");
    if (!table) return false;
    while (table && table->major != DLPACK_MAJOR) table = table->older;
    if (!table || !table->borrow_tensor) {
        PyErr_SetString(PyExc_BufferError, "the framework's exchange table does not lend DLPack 1 tensors");
        return false;
    }
    reader->table = table;
    return true;
}

bool view_read(array_view *view, const array_reader *reader, PyObject *array) {
    if (reader->table) {
        dlpack_tensor tensor;
        return reader->table->borrow_tensor(array, &tensor) == 0 && view_of_tensor(view, &tensor);
    }
    return reader->describe ? read_description(view, reader->describe, array) : read_buffer(view, array);
}
