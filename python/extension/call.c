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
    call->exec.stream = PyLong_AsVoidPtr(call->args[ARG_PLACE]);
    return call->exec.stream || !PyErr_Occurred();
}

// Host arrays may ask for a GPU.
static bool read_gpu(python_call *call) {
    PyObject *place = call->args[ARG_PLACE];
    if (!PyTuple_Check(place)) return true;
    Py_ssize_t limit = 0;
    if (!PyArg_ParseTuple(place, "in", &call->exec.gpu, &limit)) return false;
    call->exec.backend = LANESORT_BACKEND_CUDA;
    call->exec.gpu_memory_limit = (size_t)limit;
    return true;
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
    if (call->keys.gpu == ON_HOST) return read_gpu(call);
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

bool call_read_word(const python_call *call, PyObject *word, void **address_out) {
    if (word == Py_None) return true;
    if (PyLong_Check(word)) {
        *address_out = PyLong_AsVoidPtr(word);
        return !PyErr_Occurred();
    }
    array_view view;
    if (!call_read(call, &view, word, "the status or count")) return false;
    *address_out = view.data;
    return true;
}

bool call_read_status(const python_call *call, PyObject *word, uint32_t **status_out) {
    void *address = NULL;
    const bool is_read = call_read_word(call, word, &address);
    *status_out = address;
    return is_read;
}

static lanesort_status run_in(void *workspace, const python_call *call, const operation *op,
                              const void *args) {
    lanesort_exec exec = call->exec;
    exec.workspace = workspace;
    return op->run(args, &exec);
}

static void ignore_error(void *context, const char *kind, const char *message) {
    (void)context, (void)kind, (void)message;
}

// Scratch from the framework's allocator that never becomes a Python object, which saves microseconds. NULL
// if there is none to be had this way.
static dlpack_owned_tensor *allocate_through_table(const python_call *call) {
    const dlpack_exchange *table = call->reader.table;
    if (!table || !table->allocate) return NULL;
    const bool on_host = call->keys.gpu == ON_HOST;
    dlpack_tensor like = {.device_type = on_host ? DLPACK_CPU : DLPACK_CUDA,
                          .device_id = on_host ? 0 : call->keys.gpu,
                          .ndim = 1,
                          .type_code = DLPACK_UNSIGNED,
                          .type_bits = 8,
                          .type_lanes = 1,
                          .shape = &(int64_t){(int64_t)call->exec.workspace_size}};
    dlpack_owned_tensor *scratch = NULL;
    return table->allocate(&like, &scratch, NULL, ignore_error) == 0 ? scratch : NULL;
}

// Returns false, with the workspace measured, if scratch must come from Python. Here and there it is released
// before the GPU may have started: a framework's pool reuses a block only later in the same stream.
static bool run_without_python(python_call *call, const operation *op, const void *args,
                               lanesort_status *status) {
    // For host arrays on a GPU the library allocates, since the framework has no memory there.
    if (call->exec.backend != LANESORT_BACKEND_CUDA) {
        *status = op->measure(args, &call->exec, &call->exec.workspace_size);
        if (*status != LANESORT_OK) return true;
    }
    if (call->exec.workspace_size == 0) {
        *status = run_in(NULL, call, op, args);
        return true;
    }
    dlpack_owned_tensor *scratch = allocate_through_table(call);
    if (!scratch) return false;
    *status = run_in((char *)scratch->tensor.data + scratch->tensor.byte_offset, call, op, args);
    if (scratch->release) scratch->release(scratch);
    return true;
}

// Also the second try after the table has failed, so that the framework raises its own exception.
static bool run_in_python_scratch(const python_call *call, const operation *op, const void *args) {
    PyObject *scratch = PyObject_CallFunction(call->args[ARG_SCRATCH], "On", call->args[ARG_KEYS],
                                              (Py_ssize_t)call->exec.workspace_size);
    array_view view;
    bool succeeded = scratch && call_read(call, &view, scratch, "the workspace");
    if (succeeded) {
        PyThreadState *thread = PyEval_SaveThread();
        const lanesort_status status = run_in(view.data, call, op, args);
        PyEval_RestoreThread(thread);
        succeeded = check_status(status);
    }
    Py_XDECREF(scratch);
    return succeeded;
}

// The GIL is released for GPU work too: a device's first call loads the kernels, and a launch blocks while
// the stream's queue is full.
bool call_run(python_call *call, const operation *op, const void *args) {
    lanesort_status status = LANESORT_OK;
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_done = run_without_python(call, op, args, &status);
    PyEval_RestoreThread(thread);
    return is_done ? check_status(status) : run_in_python_scratch(call, op, args);
}
