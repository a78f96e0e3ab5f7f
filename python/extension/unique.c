#include "call.h"

enum {
    ARG_CAPACITY = COMMON_ARGS,
    ARG_COUNT,
    ARG_STATUS,
    ARG_VALUES,
    ARG_FIRST_INDICES,
    ARG_INVERSE,
    ARG_COUNTS,
    ARG_ORDER,
    ARG_OFFSETS
};

DEFINE_OPERATION(unique);

void set_unique_flags(lanesort_unique_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->nans_apart = flags & FLAG_NANS_APART;
    args->unpadded = flags & FLAG_UNPADDED;
    args->grouping = (lanesort_grouping)(flags >> GROUPING_SHIFT & 3);
}

// Returns whether the library can take the keys as they lie.
static bool set_shape(lanesort_unique_args *args, const array_view *keys) {
    if (keys->ndim != 1 && keys->ndim != 2) return false;
    const int last = keys->ndim - 1;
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
    return view_step(keys, last) == 1;
}

static bool read_output(const python_call *call, int position, void **data) {
    PyObject *given = call_argument(call, position);
    if (given == Py_None) return true;
    array_view out;
    const lanesort_type type = position == ARG_VALUES ? call->key_type : call_index_type(call);
    if (!call_check_type(call, given, "out", type) || !call_read(call, &out, given, "out")) return false;
    *data = out.data;
    return true;
}

static bool read_outputs(const python_call *call, lanesort_unique_args *args) {
    void *count = NULL, *status = NULL;
    if (!call_read_word(call, ARG_COUNT, &count) || !call_read_word(call, ARG_STATUS, &status)) return false;
    args->count_out = count;
    args->status_out = status;
    return read_output(call, ARG_VALUES, &args->keys_out) &&
           read_output(call, ARG_FIRST_INDICES, &args->first_indices_out) &&
           read_output(call, ARG_INVERSE, &args->inverse_out) &&
           read_output(call, ARG_COUNTS, &args->counts_out) &&
           read_output(call, ARG_ORDER, &args->indices_out) &&
           read_output(call, ARG_OFFSETS, &args->offsets_out);
}

static bool read_and_group(python_call *call) {
    lanesort_unique_args args = LANESORT_UNIQUE_ARGS(.key_type = call->key_type, .keys = call->keys.data);
    set_unique_flags(&args, call->flags);
    args.capacity = (uint64_t)call_integer(call, ARG_CAPACITY, 0, INT64_MAX);
    call->fits &= set_shape(&args, &call->keys);
    return !call->fits || (read_outputs(call, &args) && call_run(call, &unique, &args));
}

PyObject *python_unique(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    python_call call;
    const bool succeeded = call_open(&call, args, count) && (!call.fits || read_and_group(&call));
    return call_close(&call, succeeded, Py_NewRef(Py_True));
}
