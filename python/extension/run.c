// Runs a call whose arguments have been read: its stream, threads and scratch, interruption, and errors.
#include "call.h"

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
    long threads = PyLong_AsLong(call->args[ARG_THREADS]);
    if (threads == 0 && call_hook(call, HOOK_THREADS) != Py_None) {
        PyObject *usual = PyObject_CallNoArgs(call_hook(call, HOOK_THREADS));
        threads = usual ? PyLong_AsLong(usual) : -1;
        Py_XDECREF(usual);
    }
    exec->threads = threads > INT32_MAX ? INT32_MAX : (uint32_t)threads;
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

static void ignore_error(void *context, const char *kind, const char *message) {
    (void)context, (void)kind, (void)message;
}

// Scratch from the framework's allocator that never becomes a Python object, which saves microseconds. NULL
// if there is none to be had this way.
static dlpack_owned_tensor *allocate_through_table(const python_call *call, size_t size) {
    const dlpack_exchange *table = call->reader.table;
    if (!table || !table->allocate) return NULL;
    const bool on_host = call->keys.gpu == ON_HOST;
    dlpack_tensor like = {.device_type = on_host ? DLPACK_CPU : DLPACK_CUDA,
                          .device_id = on_host ? 0 : call->keys.gpu,
                          .ndim = 1,
                          .type_code = DLPACK_UNSIGNED,
                          .type_bits = 8,
                          .type_lanes = 1,
                          .shape = &(int64_t){(int64_t)size}};
    dlpack_owned_tensor *scratch = NULL;
    return table->allocate(&like, &scratch, NULL, ignore_error) == 0 ? scratch : NULL;
}

// Returns false, with the workspace measured, if scratch must come from Python.
static bool run_without_python(const python_call *call, const operation *op, const void *args,
                               lanesort_exec *exec, lanesort_status *status) {
    // For NumPy's arrays the library allocates: NumPy has no pool, and no memory on a GPU.
    if (call->reader.table || call->reader.describe) {
        *status = op->measure(args, exec, &exec->workspace_size);
        if (*status != LANESORT_OK) return true;
    }
    dlpack_owned_tensor *scratch = NULL;
    if (exec->workspace_size) {
        scratch = allocate_through_table(call, exec->workspace_size);
        if (!scratch) return false;
        exec->workspace = (char *)scratch->tensor.data + scratch->tensor.byte_offset;
    }
    *status = op->run(args, exec);
    if (scratch && scratch->release) scratch->release(scratch);
    return true;
}

// Also the second try after the table has failed, so that the framework raises its own exception.
static bool run_in_python_scratch(const python_call *call, const operation *op, const void *args,
                                  lanesort_exec *exec) {
    PyObject *scratch = PyObject_CallFunction(call_hook(call, HOOK_SCRATCH), "On", call->args[ARG_KEYS],
                                              (Py_ssize_t)exec->workspace_size);
    array_view view;
    bool succeeded = scratch && call_read(call, &view, scratch, "the workspace");
    if (succeeded) {
        exec->workspace = view.data;
        PyThreadState *thread = PyEval_SaveThread();
        const lanesort_status status = op->run(args, exec);
        PyEval_RestoreThread(thread);
        succeeded = check_status(status);
    }
    Py_XDECREF(scratch);
    return succeeded;
}

// Scratch is released before the GPU may have started. That is safe because each framework reuses a block
// only later in the same stream.
//
// The GIL is released for GPU work too: a kernel's first use loads it, and a launch blocks while the
// stream's queue is full.
bool call_run(const python_call *call, const operation *op, const void *args) {
    lanesort_exec exec = LANESORT_EXEC(.unchecked = call->flags & FLAG_UNCHECKED);
    const bool on_host = call->keys.gpu == ON_HOST;
    if (!(on_host ? set_up_for_host_arrays(call, &exec) : set_up_for_device_arrays(call, &exec)))
        return false;
    lanesort_status status = LANESORT_OK;
    PyThreadState *thread = PyEval_SaveThread();
    const bool is_done = run_without_python(call, op, args, &exec, &status);
    PyEval_RestoreThread(thread);
    return is_done ? check_status(status) : run_in_python_scratch(call, op, args, &exec);
}
