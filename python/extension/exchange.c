// DLPack capsules, read and made for lanesort/_frameworks/exchange.py.
#include <stdlib.h>

#include "results.h"

static const char UNVERSIONED[] = "dltensor", VERSIONED[] = "dltensor_versioned";

// The capsule is only read, not renamed as consumed, so the tensor lasts as long as the capsule.
PyObject *python_read_dlpack(PyObject *module, PyObject *capsule) {
    (void)module;
    const dlpack_owned_tensor *owned =
        PyCapsule_IsValid(capsule, VERSIONED) ? PyCapsule_GetPointer(capsule, VERSIONED) : NULL;
    if (owned && owned->major != DLPACK_MAJOR) {
        return PyErr_Format(PyExc_BufferError, "an array offers DLPack %u, but lanesort reads 1",
                            owned->major);
    }
    const dlpack_tensor *tensor = owned ? &owned->tensor : PyCapsule_GetPointer(capsule, UNVERSIONED);
    array_view view;
    if (!tensor || !view_of_tensor(&view, tensor)) return NULL;
    // A vector is no number, and a write to a copy would be lost.
    const int code = tensor->type_lanes == 1 ? tensor->type_code : DLPACK_OPAQUE;
    const bool is_read_only = owned && owned->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED);
    return Py_BuildValue("NLNNiiN", PyLong_FromVoidPtr(view.data), (long long)view.item_size,
                         tuple_of(view.shape, view.ndim, 1), tuple_of(view.strides, view.ndim, 1), view.gpu,
                         code, PyBool_FromLong(is_read_only));
}

// A tensor in both of DLPack's forms, of which a capsule shows one.
typedef struct lent_array {
    dlpack_owned_tensor versioned;
    dlpack_unversioned_tensor unversioned;
    array_view view;
    PyObject *owner;
} lent_array;

// A consumer may call this from any thread.
static void release(lent_array *made) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(made->owner);
        PyGILState_Release(state);
    }
    free(made);
}

static void release_versioned(dlpack_owned_tensor *tensor) { release(tensor->owner); }

static void release_unversioned(dlpack_unversioned_tensor *tensor) { release(tensor->owner); }

static void release_unless_consumed(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, VERSIONED)) release_versioned(PyCapsule_GetPointer(capsule, VERSIONED));
    if (PyCapsule_IsValid(capsule, UNVERSIONED))
        release_unversioned(PyCapsule_GetPointer(capsule, UNVERSIONED));
}

static dlpack_tensor as_tensor(array_view *view, uint8_t type_code) {
    for (int d = 0; d < view->ndim; d++) view->strides[d] /= view->item_size;
    return (dlpack_tensor){.data = view->data,
                           .device_type = view->gpu == ON_HOST ? DLPACK_CPU : DLPACK_CUDA,
                           .device_id = view->gpu == ON_HOST ? 0 : view->gpu,
                           .ndim = view->ndim,
                           .type_code = type_code,
                           .type_bits = (uint8_t)(8 * view->item_size),
                           .type_lanes = 1,
                           .shape = view->shape,
                           .strides = view->strides};
}

PyObject *python_to_dlpack(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *owner = NULL, *description = NULL;
    unsigned char type_code = 0;
    int is_versioned = 0;
    array_view view;
    if (!PyArg_ParseTuple(args, "OO!bp", &owner, &PyTuple_Type, &description, &type_code, &is_versioned) ||
        !view_of_tuple(&view, description)) {
        return NULL;
    }
    lent_array *made = malloc(sizeof *made);
    if (!made) return PyErr_NoMemory();
    made->view = view;
    made->owner = Py_NewRef(owner);
    const dlpack_tensor tensor = as_tensor(&made->view, type_code);
    made->versioned = (dlpack_owned_tensor){
        .major = DLPACK_MAJOR, .owner = made, .release = release_versioned, .tensor = tensor};
    made->unversioned = (dlpack_unversioned_tensor){tensor, made, release_unversioned};
    PyObject *capsule = is_versioned
                            ? PyCapsule_New(&made->versioned, VERSIONED, release_unless_consumed)
                            : PyCapsule_New(&made->unversioned, UNVERSIONED, release_unless_consumed);
    if (!capsule) release(made);
    return capsule;
}
