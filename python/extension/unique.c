#include "call.h"
#include "operations.h"

enum {
    ARG_KEY_TYPE = COMMON_ARGS,
    ARG_FLAGS,
    ARG_CAPACITY,
    ARG_COUNT,
    ARG_STATUS,
    ARG_VALUES,
    ARG_FIRST_INDICES,
    ARG_INVERSE,
    ARG_COUNTS,
    ARG_ORDER,
    ARG_OFFSETS,
    UNIQUE_ARGS
};

DEFINE_OPERATION(unique);

// Returns whether the library can take the keys as they lie.
static bool set_shape(lanesort_unique_args *args, const array_view *keys) {
    const int last = keys->ndim - 1;
    args->keys = keys->data;
    args->length = (uint64_t)keys->shape[last];
    if (last > 0) {
        args->layout = LANESORT_LAYOUT_ROWS;
        args->rows = (uint64_t)keys->shape[0];
    }
    if (!view_has_elements(keys)) return true;
    if (args->rows > 1) {
        args->row_stride = view_step(keys, 0);
        if (args->row_stride < args->length) return false;
    }
    return view_step(keys, last) == 1 && view_is_aligned(keys);
}

// `type` may be NULL.
static bool read_output(const python_call *call, int position, void **data, lanesort_type *type) {
    if (call->args[position] == Py_None) return true;
    array_view out;
    if (!call_read(call, &out, call->args[position], "out")) return false;
    *data = out.data;
    if (type) *type = view_integer_type(&out);
    return true;
}

static bool read_outputs(const python_call *call, lanesort_unique_args *args) {
    void *count = NULL;
    if (!call_read_word(call, call->args[ARG_COUNT], &count)) return false;
    args->count_out = count;
    return call_read_status(call, call->args[ARG_STATUS], &args->status_out) &&
           read_output(call, ARG_VALUES, &args->keys_out, NULL) &&
           read_output(call, ARG_FIRST_INDICES, &args->first_indices_out, &args->index_type) &&
           read_output(call, ARG_INVERSE, &args->inverse_out, &args->index_type) &&
           read_output(call, ARG_COUNTS, &args->counts_out, &args->index_type) &&
           read_output(call, ARG_ORDER, &args->indices_out, &args->index_type) &&
           read_output(call, ARG_OFFSETS, &args->offsets_out, &args->index_type);
}

PyObject *python_unique(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    python_call call;
    long key_type = 0, flags = 0, capacity = 0;
    if (!call_open(&call, args, count, UNIQUE_ARGS) || !read_integer(&key_type, args[ARG_KEY_TYPE]) ||
        !read_integer(&flags, args[ARG_FLAGS]) || !read_integer(&capacity, args[ARG_CAPACITY])) {
        return NULL;
    }
    lanesort_unique_args request = LANESORT_UNIQUE_ARGS(.key_type = (lanesort_type)key_type);
    request.capacity = (uint64_t)capacity;
    request.nans_apart = flags & FLAG_NANS_APART;
    request.unpadded = flags & FLAG_UNPADDED;
    request.grouping = (lanesort_grouping)(flags >> GROUPING_SHIFT);
    if (!set_shape(&request, &call.keys)) Py_RETURN_FALSE;
    if (!read_outputs(&call, &request) || !call_run(&call, &unique, &request)) return NULL;
    Py_RETURN_TRUE;
}
