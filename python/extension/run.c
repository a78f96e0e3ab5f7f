// Runs a call whose arguments have been read: its stream, threads and scratch, interruption, and errors.
#include <Python.h>
#include <time.h>

#include "results.h"

bool check_status(lanesort_status status) {
    PyObject *type = PyExc_RuntimeError;
    switch (status) {
    case LANESORT_OK:
        return true;
    case LANESORT_INTERRUPTED:
        return false;  // a signal's handler has raised the exception
    case LANESORT_INVALID_ARGUMENT:
        type = PyExc_ValueError;
        break;
    case LANESORT_OUT_OF_MEMORY:
        type = PyExc_MemoryError;
        break;
    case LANESORT_NO_GPU:
    case LANESORT_DRIVER_TOO_OLD:
    case LANESORT_UNSUPPORTED_GPU:
        type = unusable_gpu;
        break;
    default:
        break;
    }
    PyErr_Format(type, "lanesort: %s", lanesort_last_error());
    return false;
}

// `context` is the state of this thread, which has released the GIL.
static bool has_signal_raised(void *context) {
    PyEval_RestoreThread(context);
    const bool has_raised = PyErr_CheckSignals() != 0;
    (void)PyEval_SaveThread();
    return has_raised;
}

static bool choose_threads(const python_call *call, lanesort_exec *exec) {
    exec->threads = call->threads;
    if (call->threads || call_hook(call, HOOK_THREADS) == Py_None) return true;
    PyObject *usual = PyObject_CallNoArgs(call_hook(call, HOOK_THREADS));
    if (usual) exec->threads = (uint32_t)PyLong_AsLong(usual);
    Py_XDECREF(usual);
    return !PyErr_Occurred();
}

static bool set_up_for_host_arrays(const python_call *call, lanesort_exec *exec) {
    exec->interrupted = has_signal_raised;
    exec->interrupt_context = PyThreadState_Get();
    if (call_hook(call, HOOK_GPU) != Py_None) {
        exec->backend = LANESORT_BACKEND_CUDA;
        exec->gpu = (int32_t)PyLong_AsLong(call_hook(call, HOOK_GPU));
        exec->gpu_memory_limit = PyLong_AsSize_t(call_hook(call, HOOK_MEMORY_LIMIT));
    }
    return !PyErr_Occurred() && choose_threads(call, exec);
}

static bool set_up_for_device_arrays(const python_call *call, lanesort_exec *exec) {
    exec->memory = LANESORT_MEMORY_DEVICE;
    exec->gpu = call->keys.gpu;
    if (call->reader.table) {
        return call->reader.table->current_stream(DLPACK_CUDA, call->keys.gpu, &exec->stream) == 0;
    }
    PyObject *stream = PyObject_CallFunctionObjArgs(call_hook(call, HOOK_STREAM), call->args[ARG_KEYS], NULL);
    if (stream) exec->stream = PyLong_AsVoidPtr(stream);
    Py_XDECREF(stream);
    return !PyErr_Occurred();
}

typedef struct workspace {
    python_call *call;
    PyThreadState *thread;  // which has released the GIL
    PyObject *array;        // owned
} workspace;

// It is made of int32, since the hooks have that dtype at hand.
static void *allocate_workspace(void *context, size_t size) {
    workspace *self = context;
    const int64_t length = (int64_t)((size + sizeof(int32_t) - 1) / sizeof(int32_t));
    PyEval_RestoreThread(self->thread);
    self->array = new_array(self->call, call_hook(self->call, HOOK_INT32), 1, &length);
    array_view view;
    const bool succeeded = self->array && view_read(&view, &self->call->reader, self->array);
    (void)PyEval_SaveThread();
    return succeeded ? view.data : NULL;
}

// The workspace is released before the GPU may have started. That is safe because each framework reuses a
// block only later in the same stream.
//
// The GIL is released for GPU work too: a kernel's first use loads it, and a launch blocks while the
// stream's queue is full.
bool call_run(python_call *call, operation *op, const void *args) {
    lanesort_exec exec = LANESORT_EXEC(.unchecked = call->flags & FLAG_UNCHECKED);
    const bool on_host = call->keys.gpu == ON_HOST;
    if (!(on_host ? set_up_for_host_arrays(call, &exec) : set_up_for_device_arrays(call, &exec)))
        return false;
    workspace scratch = {.call = call, .thread = PyEval_SaveThread()};
    // For NumPy's arrays the library allocates: NumPy has no pool, and no memory on a GPU.
    if (call->reader.table || call->reader.describe) exec.allocate = allocate_workspace;
    exec.allocate_context = &scratch;
    const lanesort_status status = op(args, &exec);
    PyEval_RestoreThread(scratch.thread);
    Py_XDECREF(scratch.array);
    if (status == LANESORT_OK) return true;
    // After either status nothing has been written. Python explains a bad argument better, and can free
    // memory and try again.
    const bool may_decline = status == LANESORT_INVALID_ARGUMENT || status == LANESORT_OUT_OF_MEMORY;
    if (PyErr_Occurred() || (may_decline && call->flags & FLAG_AS_GIVEN)) return false;
    return check_status(status);
}

// What a word holds until the GPU writes it. It is no status, and its upper 32 bits are clear, since a status
// leaves those alone. If a count happens to equal it, the call just waits for the stream.
#define UNWRITTEN ((uint64_t)UINT32_MAX)

// The GPU may never write a word, as after a fault, which only the stream can tell.
enum { POLL_MICROSECONDS = 5000 };

static PyObject *as_bool(bool value) { return value ? Py_True : Py_False; }

static int64_t microseconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// A wait for the stream would also wait for the call's later kernels.
static bool arrives_soon(const volatile uint64_t *word) {
    PyThreadState *thread = PyEval_SaveThread();
    const int64_t end = microseconds() + POLL_MICROSECONDS;
    while (*word == UNWRITTEN && microseconds() < end) continue;
    PyEval_RestoreThread(thread);
    return *word != UNWRITTEN;
}

bool word_take(awaited_word *word, const python_call *call, bool on_device) {
    PyObject *keys = call->args[ARG_KEYS];
    word->address = NULL;
    word->owner =
        PyObject_CallFunctionObjArgs(call_hook(call, HOOK_NEW_WORD), keys, as_bool(on_device), NULL);
    if (!word->owner || word->owner == Py_None) return word->owner != NULL;
    array_view view;
    if (PyLong_Check(word->owner)) {
        word->address = PyLong_AsVoidPtr(word->owner);
        if (word->address) *(uint64_t *)word->address = UNWRITTEN;
    } else if (view_read(&view, &call->reader, word->owner)) {
        word->address = view.data;
    }
    return !PyErr_Occurred();
}

bool word_read(const awaited_word *word, const python_call *call, bool is_stored_once, uint64_t *value_out) {
    const bool has_arrived = is_stored_once && PyLong_Check(word->owner) && arrives_soon(word->address);
    PyObject *value = PyObject_CallFunctionObjArgs(call_hook(call, HOOK_READ_WORD), word->owner,
                                                   call->args[ARG_KEYS], as_bool(has_arrived), NULL);
    if (value) *value_out = PyLong_AsUnsignedLongLongMask(value);
    Py_XDECREF(value);
    return !PyErr_Occurred();
}

// The library itself refuses what is bad in host memory.
bool call_run_checked(python_call *call, operation *op, const void *args, uint32_t **status_out,
                      bool is_stored_once) {
    if (call->keys.gpu == ON_HOST || call->flags & (FLAG_UNCHECKED | FLAG_WITHOUT_WAIT))
        return call_run(call, op, args);
    awaited_word word;
    uint64_t verdict = LANESORT_OK;
    bool succeeded = word_take(&word, call, false);
    *status_out = word.address;
    succeeded = succeeded && call_run(call, op, args) &&
                (!word.address || word_read(&word, call, is_stored_once, &verdict));
    Py_XDECREF(word.owner);
    if ((uint32_t)verdict == LANESORT_OK) return succeeded;
    if (!(call->flags & FLAG_AS_GIVEN)) PyErr_SetNone(bad_array);
    return false;
}
