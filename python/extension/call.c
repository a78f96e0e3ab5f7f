#include "call.h"

#include <stdio.h>

bool read_integer(long *value, PyObject *object) {
    *value = PyLong_AsLong(object);
    return *value != -1 || !PyErr_Occurred();
}

static bool check_status(lanesort_status status) {
    if (status == LANESORT_OK) return true;
    PyObject *type = status == LANESORT_INVALID_ARGUMENT ? PyExc_ValueError
                     : status == LANESORT_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                         : PyExc_RuntimeError;
    PyErr_Format(type, "lanesort: %s", lanesort_last_error());
    return false;
}

static bool read_stream(python_call *call) {
    if (call->reader.table) {
        return call->reader.table->current_stream(DLPACK_CUDA, call->keys.gpu, &call->exec.stream) == 0;
    }
    call->exec.stream = PyLong_AsVoidPtr(call->args[ARG_STREAM]);
    return call->exec.stream || !PyErr_Occurred();
}

bool call_open(python_call *call, PyObject *const *args, Py_ssize_t count, Py_ssize_t expected_count) {
    if (count != expected_count) {
        PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", expected_count, count);
        return false;
    }
    long threads = 0;
    if (!reader_open(&call->reader, args[ARG_READER]) || !read_integer(&threads, args[ARG_THREADS]) ||
        !view_read(&call->keys, &call->reader, args[ARG_KEYS])) {
        return false;
    }
    call->args = args;
    call->exec = (lanesort_exec)LANESORT_EXEC(.threads = threads > INT32_MAX ? INT32_MAX : (uint32_t)threads);
    if (call->keys.gpu == ON_HOST) return true;
    call->exec.memory = LANESORT_MEMORY_DEVICE;
    call->exec.gpu = call->keys.gpu;
    return read_stream(call);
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

// Returns the array that holds the workspace.
static PyObject *take_scratch(python_call *call, size_t size) {
    PyObject *scratch =
        PyObject_CallFunction(call->args[ARG_SCRATCH], "On", call->args[ARG_KEYS], (Py_ssize_t)size);
    if (!scratch) return NULL;
    array_view view;
    if (!call_read(call, &view, scratch, "the workspace")) {
        Py_DECREF(scratch);
        return NULL;
    }
    call->exec.workspace = view.data;
    call->exec.workspace_size = size;
    return scratch;
}

// The GIL is released for GPU work too: a device's first call loads the kernels, and a launch blocks while
// the stream's queue is full.
bool call_run(python_call *call, const operation *op, const void *args) {
    size_t size = 0;
    PyThreadState *thread = PyEval_SaveThread();
    lanesort_status status = op->measure(args, &call->exec, &size);
    if (status == LANESORT_OK && size == 0) status = op->run(args, &call->exec);
    PyEval_RestoreThread(thread);
    if (status != LANESORT_OK || size == 0) return check_status(status);

    PyObject *scratch = take_scratch(call, size);
    if (!scratch) return false;
    thread = PyEval_SaveThread();
    status = op->run(args, &call->exec);
    PyEval_RestoreThread(thread);
    // The GPU may not have started yet. A framework's pool reuses the block only later in the same stream.
    Py_DECREF(scratch);
    return check_status(status);
}
