// What every operation shares: reading arrays, choosing the device and stream, scratch, and errors.
// lanesort/_core.pyi describes the operations' arguments.
#pragma once

#include "lanesort.h"
#include "view.h"

// Exported torch programs store these flags, so their values must not change.
enum {
    // For sort, top_k and the columns of lexsort. Two bits hold a sort's lanesort_algorithm.
    FLAG_DESCENDING = 1,
    FLAG_NAN_LARGEST = 2,
    FLAG_UNSTABLE = 4,
    ALGORITHM_SHIFT = 3,
    // For unique. Two bits hold its lanesort_grouping.
    FLAG_NANS_APART = 1,
    FLAG_UNPADDED = 2,
    GROUPING_SHIFT = 2,
    // For kth, besides the first two. Two bits hold its lanesort_rounding.
    FLAG_SKIP_NANS = 4,
    ROUNDING_SHIFT = 3,
    FLAG_FLOAT32_QUANTILES = 1 << 5,
    // For all operations.
    FLAG_UNCHECKED = 1 << 8,
    FLAG_INT32_INDICES = 1 << 9,
};

// The fields of Hooks in lanesort/_frameworks/base.py.
typedef enum hook {
    HOOK_READER,
    HOOK_TYPES,
    HOOK_INT32,
    HOOK_INT64,
    HOOK_EMPTY,
    HOOK_EMPTY_LIKE,
    HOOK_SCRATCH,
    HOOK_STREAM,
    HOOK_THREADS,
    HOOK_GPU,
    HOOK_MEMORY_LIMIT,
    HOOK_ALLOCATE_ON_HOST,
    HOOK_ALLOCATE_ON_GPU,
    HOOK_CURRENT_GPU,
    HOOK_COUNT
} hook;

// Every operation's arguments start with these.
enum { ARG_HOOKS, ARG_KEYS, ARG_FLAGS, ARG_THREADS, COMMON_ARGS };

typedef struct python_call {
    PyObject *const *args;
    Py_ssize_t count;
    array_reader reader;
    array_view keys;
    lanesort_type key_type;
    long flags;
    bool fits;  // whether the library can take every argument so far as it is
} python_call;

// An operation of the library and its workspace query, over its own arguments struct.
typedef struct operation {
    lanesort_status (*measure)(const void *args, const lanesort_exec *exec, size_t *size_out);
    lanesort_status (*run)(const void *args, const lanesort_exec *exec);
} operation;

// Defines `name`, the operation of the library's function lanesort_`name`.
#define DEFINE_OPERATION(name)                                                                             \
    static lanesort_status measure_##name(const void *args, const lanesort_exec *exec, size_t *size_out) { \
        return lanesort_##name##_workspace_size(args, exec, size_out);                                     \
    }                                                                                                      \
    static lanesort_status run_##name(const void *args, const lanesort_exec *exec) {                       \
        return lanesort_##name(args, exec);                                                                \
    }                                                                                                      \
    static const operation name = {measure_##name, run_##name}

// The module sets these when it is loaded: the string "dtype", and the exception UnusableGpu.
extern PyObject *dtype_attribute, *unusable_gpu;

// Arguments that are left out count as None.
static inline PyObject *call_argument(const python_call *call, int position) {
    return position < call->count ? call->args[position] : Py_None;
}

static inline PyObject *call_hook(const python_call *call, hook which) {
    return PyTuple_GetItem(call->args[ARG_HOOKS], which);
}

static inline lanesort_type index_type_of(long flags) {
    return flags & FLAG_INT32_INDICES ? LANESORT_INT32 : LANESORT_INT64;
}

static inline lanesort_type call_index_type(const python_call *call) { return index_type_of(call->flags); }

void set_sort_flags(lanesort_sort_args *args, long flags);
void set_unique_flags(lanesort_unique_args *args, long flags);
void set_top_k_flags(lanesort_top_k_args *args, long flags);
void set_kth_flags(lanesort_kth_args *args, long flags);

// Reads the common arguments. Unless the call then fits, the keys' view must not be used.
bool call_open(python_call *call, PyObject *const *args, Py_ssize_t count);

// The argument if it is an int in [least, most]. Otherwise the call no longer fits.
int64_t call_integer(python_call *call, int position, int64_t least, int64_t most);

// The same for an axis of the keys, which it counts from 0.
int call_axis(python_call *call, int position);

// Reads a further array of any type, which must lie where the keys do.
bool call_read(const python_call *call, array_view *view, PyObject *array, const char *name);

// Finds an array's type, or LANESORT_DEFAULT_TYPE if the library has none for it.
bool call_find_type(const python_call *call, PyObject *array, lanesort_type *type_out);

// Refuses an array that has another type.
bool call_check_type(const python_call *call, PyObject *array, const char *name, lanesort_type type);

// Reads an array of int32 or int64.
bool call_read_integers(const python_call *call, array_view *view, PyObject *array, const char *name,
                        lanesort_type *type_out);

// Finds where a count or a status goes: the argument is an array, an address or None.
bool call_read_word(const python_call *call, int position, void **address_out);

// Raises the exception that goes with a status other than LANESORT_OK.
bool check_status(lanesort_status status);

// Takes the workspace from the framework and runs the operation without the GIL.
bool call_run(const python_call *call, const operation *op, const void *args);

// What an operation returns: `results`, which it owns, or None if the call did not fit, or NULL if it failed.
PyObject *call_close(const python_call *call, bool succeeded, PyObject *results);

PyObject *python_describe_gpus(PyObject *module, PyObject *unused);
PyObject *python_read_dlpack(PyObject *module, PyObject *capsule);
PyObject *python_to_dlpack(PyObject *module, PyObject *args);
PyObject *python_xla_handlers(PyObject *module, PyObject *unused);
PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_lexsort(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_unique(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_top_k(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_kth(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *python_filter_logits(PyObject *module, PyObject *const *args, Py_ssize_t count);
