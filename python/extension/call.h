// What every operation shares: reading its arguments, and running it. lanesort/_core.pyi describes those.
//
// A function that returns false ends the call. If it has set no exception, the call is declined.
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
    // For top_k, besides the first two.
    FLAG_UNSORTED = 4,
    FLAG_SEGMENTED = 8,  // offsets stand in the place of the lengths
    // For unique. Two bits hold its lanesort_grouping.
    FLAG_NANS_APART = 1,
    FLAG_UNPADDED = 2,
    GROUPING_SHIFT = 2,
    // For kth, besides the first two. Two bits hold its lanesort_rounding.
    FLAG_SKIP_NANS = 4,
    ROUNDING_SHIFT = 3,
    FLAG_FLOAT32_QUANTILES = 1 << 5,
    FLAG_WITH_INDICES = 1 << 17,
    FLAG_WITH_WEIGHTS = 1 << 18,
    FLAG_WITHOUT_WAIT = 1 << 19,  // a bad place on the GPU fails an assertion there, as in torch
    FLAG_DROPS_AXIS = 1 << 20,    // there is one place, and the results have no dimension for it
    // For all operations.
    FLAG_UNCHECKED = 1 << 8,
    FLAG_INT32_INDICES = 1 << 9,
    FLAG_AS_GIVEN = 1 << 10,  // nothing has checked the arguments yet
};

// The fields of Hooks in lanesort/_frameworks/base.py.
typedef enum hook {
    HOOK_READER,
    HOOK_TYPES,
    HOOK_INT32,
    HOOK_INT64,
    HOOK_DTYPE,
    HOOK_TAKES,
    HOOK_TAKES_OUT,
    HOOK_EMPTY,
    HOOK_EMPTY_LIKE,
    HOOK_TRUNCATE,
    HOOK_NEW_WORD,
    HOOK_READ_WORD,
    HOOK_STREAM,
    HOOK_THREADS,
    HOOK_GPU,
    HOOK_MEMORY_LIMIT,
    HOOK_ALLOCATE_ON_HOST,
    HOOK_ALLOCATE_ON_GPU,
    HOOK_CURRENT_GPU,
    HOOK_ARRAY_TYPE,
    HOOK_COUNT
} hook;

// Every operation's arguments start with these.
enum { ARG_HOOKS, ARG_KEYS, ARG_FLAGS, ARG_THREADS, COMMON_ARGS };

// How results.c made the latest result.
typedef struct allocation {
    PyObject *direct;           // borrowed: the hook that allocates on the keys' device, or None
    PyObject *shape, *strides;  // owned
    int ndim;
    int64_t lengths[MOST_DIMENSIONS];
} allocation;

typedef struct python_call {
    PyObject *const *args;
    Py_ssize_t count;
    array_reader reader;
    array_view keys;
    lanesort_type key_type;
    long flags;
    uint32_t threads;
    allocation allocation;
    PyObject *key_dtype;  // owned
    PyObject *results;    // owned: a tuple
} python_call;

// A function of the library, over its own arguments struct.
typedef lanesort_status operation(const void *args, const lanesort_exec *exec);

// Defines `name`, the operation of the library's function lanesort_`name`.
#define DEFINE_OPERATION(name)                                                 \
    static lanesort_status name(const void *args, const lanesort_exec *exec) { \
        return lanesort_##name(args, exec);                                    \
    }                                                                          \
    static operation name

// The module sets these when it is loaded: the string "dtype", and its two exceptions.
extern PyObject *dtype_attribute, *unusable_gpu, *bad_array;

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

static inline PyObject *call_index_dtype(const python_call *call) {
    return call_hook(call, call->flags & FLAG_INT32_INDICES ? HOOK_INT32 : HOOK_INT64);
}

void set_sort_flags(lanesort_sort_args *args, long flags);
void set_unique_flags(lanesort_unique_args *args, long flags);
void set_top_k_flags(lanesort_top_k_args *args, long flags);
void set_kth_flags(lanesort_kth_args *args, long flags);

// Reads the common arguments, and lets `serve` do the rest. Returns `result_count` results, of which those
// that `serve` has not set are None; or None if the call is declined.
PyObject *call_serve(bool (*serve)(python_call *call), Py_ssize_t result_count, PyObject *const *args,
                     Py_ssize_t count);

// Declines all but an int in [least, most].
bool read_integer(PyObject *given, int64_t least, int64_t most, int64_t *value_out);

// The same for an axis of the keys, which it counts from 0.
bool call_read_axis(const python_call *call, int position, int *axis_out);

// Reads a further array of any type, which must lie where the keys do.
bool call_read(const python_call *call, array_view *view, PyObject *array, const char *name);

// The same for an array that the call will write.
bool call_read_out(const python_call *call, array_view *view, PyObject *array);

// Declines an array of a type that the library lacks.
bool call_find_type(const python_call *call, PyObject *array, lanesort_type *type_out);

// Refuses an array that has another dtype.
bool call_check_dtype(const python_call *call, PyObject *array, const char *name, PyObject *dtype);

// Reads an array of int32 or int64. An empty one may have any dtype, since an empty list becomes floats.
bool call_read_integers(const python_call *call, array_view *view, PyObject *array, const char *name,
                        lanesort_type *type_out);

// Reads the offsets of the keys' segments.
bool call_read_offsets(const python_call *call, int position, const void **offsets_out,
                       lanesort_type *type_out, uint64_t *segments_out);

// Raises the exception that goes with a status other than LANESORT_OK.
bool check_status(lanesort_status status);

// Runs the operation without the GIL, in a workspace from the framework.
bool call_run(python_call *call, operation *op, const void *args);

// The same for a call with offsets or the like, which the GPU checks. It waits for the result of that check,
// unless the flags or a graph capture forbid it. `status_out` is the field of `args`.
bool call_run_checked(python_call *call, operation *op, const void *args, uint32_t **status_out,
                      bool is_stored_once);

// Eight bytes that the GPU writes and the host waits for: see Framework.new_word. They have no address while
// the host cannot wait.
typedef struct awaited_word {
    PyObject *owner;  // owned
    void *address;
} awaited_word;

bool word_take(awaited_word *word, const python_call *call, bool on_device);

// A word that `is_stored_once` can be taken before the stream has finished.
bool word_read(const awaited_word *word, const python_call *call, bool is_stored_once, uint64_t *value_out);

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
