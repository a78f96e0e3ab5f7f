#include "results.h"

enum { ARG_WANTED = COMMON_ARGS, ARG_SIZE, ARG_FILLS };

// Bit i of `wanted` asks for result i + 1.
enum {
    RESULT_VALUES,
    RESULT_FIRST_INDICES,
    RESULT_INVERSE,
    RESULT_COUNTS,
    RESULT_ORDER,
    RESULT_OFFSETS,
    RESULT_NUMBER,
    RESULT_COUNT
};

// A result keeps the room that was made for it, as torch's do. It is copied only if it fills under an eighth
// and this many entries are spare, since the copy then frees far more than it moves. Consecutive groups on a
// GPU always keep their room: they are found so quickly that a copy would add up to half their time.
enum { SPARE_ENTRIES = 1 << 17 };

DEFINE_OPERATION(unique);

void set_unique_flags(lanesort_unique_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->nans_apart = flags & FLAG_NANS_APART;
    args->unpadded = flags & FLAG_UNPADDED;
    args->grouping = (lanesort_grouping)(flags >> GROUPING_SHIFT & 3);
}

// Keys as given are one list, whatever their shape. Checked ones are a vector or the rows of a matrix.
static bool read_keys(const python_call *call, lanesort_unique_args *args) {
    const array_view *keys = &call->keys;
    if (call->flags & FLAG_AS_GIVEN) {
        args->length = 1;
        for (int d = 0; d < keys->ndim; d++) args->length *= (uint64_t)keys->shape[d];
        return lies_in_order(keys, keys->ndim - 1, &args->row_stride) && !args->row_stride;
    }
    if (keys->ndim != 1 && keys->ndim != 2) return false;
    args->length = (uint64_t)keys->shape[keys->ndim - 1];
    if (keys->ndim == 2) {
        args->layout = LANESORT_LAYOUT_ROWS;
        args->rows = (uint64_t)keys->shape[0];
    }
    return lies_in_order(keys, keys->ndim - 1, &args->row_stride);
}

static uint64_t element_count(const lanesort_unique_args *args) {
    return args->layout == LANESORT_LAYOUT_ROWS ? args->rows : args->length;
}

static uint64_t most_groups(const lanesort_unique_args *args) {
    const size_t width = lanesort_type_size(args->key_type);
    const bool nans_add_groups = args->nans_apart && args->key_type >= LANESORT_FLOAT16;
    if (args->layout == LANESORT_LAYOUT_ROWS || args->grouping == LANESORT_GROUPING_CONSECUTIVE ||
        nans_add_groups || width == sizeof(uint64_t) || args->length >> 8 * width == 0) {
        return element_count(args);
    }
    return (uint64_t)1 << 8 * width;
}

static bool make_results(python_call *call, lanesort_unique_args *args) {
    int64_t wanted = 0;
    const int64_t capacity = (int64_t)args->capacity, elements = (int64_t)element_count(args);
    const int64_t values[] = {capacity, (int64_t)args->length}, offsets = capacity + 1;
    const bool has_rows = args->layout == LANESORT_LAYOUT_ROWS;
    if (!read_integer(call_argument(call, ARG_WANTED), 0, INT64_MAX, &wanted) ||
        !new_result(call, RESULT_VALUES, call->key_dtype, 1 + has_rows, values, &args->keys_out)) {
        return false;
    }
    const struct {
        int ndim;
        const int64_t *shape;
        void **data;
    } results[] = {
        [RESULT_FIRST_INDICES] = {1, &capacity, &args->first_indices_out},
        [RESULT_INVERSE] = {has_rows ? 1 : call->keys.ndim, call->keys.shape, &args->inverse_out},
        [RESULT_COUNTS] = {1, &capacity, &args->counts_out},
        [RESULT_ORDER] = {1, &elements, &args->indices_out},
        [RESULT_OFFSETS] = {1, &offsets, &args->offsets_out},
    };
    for (int i = RESULT_FIRST_INDICES; i <= RESULT_OFFSETS; i++) {
        if (wanted >> (i - 1) & 1 &&
            !new_result(call, i, call_index_dtype(call), results[i].ndim, results[i].shape, results[i].data))
            return false;
    }
    return true;
}

static bool drop_spare_room(python_call *call, const lanesort_unique_args *args, uint64_t count) {
    const uint64_t capacity = args->capacity;
    const bool for_each_group[RESULT_COUNT] = {[RESULT_VALUES] = true,
                                               [RESULT_FIRST_INDICES] = args->first_indices_out,
                                               [RESULT_COUNTS] = args->counts_out,
                                               [RESULT_OFFSETS] = args->offsets_out};
    const bool keeps_room = args->grouping == LANESORT_GROUPING_CONSECUTIVE && call->keys.gpu != ON_HOST;
    PyObject *by_copy =
        !keeps_room && 8 * count < capacity && capacity - count > SPARE_ENTRIES ? Py_True : Py_False;
    for (int i = 0; count != capacity && i < RESULT_COUNT; i++) {
        if (!for_each_group[i]) continue;
        const unsigned long long length = count + (i == RESULT_OFFSETS);
        PyObject *whole = PyTuple_GetItem(call->results, i), *truncate = call_hook(call, HOOK_TRUNCATE);
        if (!set_result(call, i, PyObject_CallFunction(truncate, "OKO", whole, length, by_copy)))
            return false;
    }
    return true;
}

// torch's kernels return an empty inverse and empty counts in place of None. Those are made while the GPU is
// busy.
static bool run_and_fill(python_call *call, lanesort_unique_args *args) {
    if (!make_results(call, args)) return false;
    if ((element_count(args) || args->offsets_out) && !call_run(call, unique, args)) return false;
    for (int i = RESULT_INVERSE; call_argument(call, ARG_FILLS) == Py_True && i <= RESULT_COUNTS; i++) {
        if (PyTuple_GetItem(call->results, i) == Py_None &&
            !new_result(call, i, call_index_dtype(call), 1, &(int64_t){0}, &(void *){NULL}))
            return false;
    }
    return true;
}

static bool run_and_wait(python_call *call, lanesort_unique_args *args, uint64_t *count_out) {
    // The kernels that group rows read the count too.
    const bool has_rows = args->layout == LANESORT_LAYOUT_ROWS;
    awaited_word word;
    if (word_take(&word, call, has_rows) && !word.address) {
        PyErr_SetString(PyExc_RuntimeError,
                        "a CUDA graph cannot wait for the number of groups: use group_by with size=");
    }
    args->count_out = word.address;
    const bool succeeded =
        word.address && run_and_fill(call, args) && word_read(&word, call, true, count_out);
    Py_XDECREF(word.owner);
    return succeeded;
}

static bool serve_all_groups(python_call *call, lanesort_unique_args args) {
    uint64_t count = 0;
    args.capacity = most_groups(&args);
    args.unpadded = true;
    // Without elements there are no groups, and nothing to wait for.
    const bool on_host = call->keys.gpu == ON_HOST, waits = !on_host && element_count(&args);
    if (on_host) args.count_out = &count;
    const bool succeeded = waits ? run_and_wait(call, &args, &count) : run_and_fill(call, &args);
    return succeeded && drop_spare_room(call, &args, count) &&
           set_result(call, RESULT_NUMBER, PyLong_FromUnsignedLongLong(count));
}

// The library's count has eight bytes, so as int32 the number is the first of two elements.
static bool serve_first_groups(python_call *call, lanesort_unique_args *args) {
    const bool is_narrow = args->index_type == LANESORT_INT32;
    void *count = NULL;
    if (!make_results(call, args) ||
        !new_result(call, RESULT_NUMBER, call_index_dtype(call), is_narrow, &(int64_t){2}, &count)) {
        return false;
    }
    args->count_out = count;
    if (!call_run(call, unique, args)) return false;
    if (!is_narrow) return true;
    PyObject *pair = PyTuple_GetItem(call->results, RESULT_NUMBER);
    return set_result(call, RESULT_NUMBER,
                      PyObject_CallMethod(pair, "__getitem__", "((iO))", 0, Py_Ellipsis));
}

static bool serve(python_call *call) {
    lanesort_unique_args args = LANESORT_UNIQUE_ARGS(.key_type = call->key_type, .keys = call->keys.data);
    set_unique_flags(&args, call->flags);
    if (!read_keys(call, &args)) return false;
    PyObject *given = call_argument(call, ARG_SIZE);
    if (given == Py_None) return serve_all_groups(call, args);
    int64_t size = 0;
    if (!read_integer(given, 0, INT64_MAX / 2, &size)) return false;
    args.capacity = (uint64_t)size;
    if (args.grouping != LANESORT_GROUPING_NUMBERED) return serve_first_groups(call, &args);
    return make_results(call, &args) && call_run_checked(call, unique, &args, &args.status_out, true) &&
           set_result(call, RESULT_NUMBER, Py_NewRef(given));
}

PyObject *python_unique(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    return call_serve(serve, RESULT_COUNT, args, count);
}
