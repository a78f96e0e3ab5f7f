#include "call.h"
#include "layout.h"
#include "operations.h"

enum {
    ARG_KEY_TYPE = COMMON_ARGS,
    ARG_AXIS,
    ARG_FLAGS,
    ARG_K,
    ARG_VALUES,
    ARG_INDICES,
    ARG_LENGTHS,
    ARG_STATUS,
    TOP_K_ARGS
};

typedef struct top_k_request {
    python_call call;
    row_layout layout;
    lanesort_top_k_args args;
    bool fits;  // whether the library can take every array so far as it lies
} top_k_request;

DEFINE_OPERATION(top_k);

static void fit(top_k_request *request, const array_view *array, uint64_t *row_stride) {
    request->fits &= view_is_aligned(array) && layout_fits(&request->layout, array, row_stride);
}

static bool read_keys(top_k_request *request) {
    PyObject *const *given = request->call.args;
    const array_view *keys = &request->call.keys;
    long key_type = 0, axis = 0, flags = 0, k = 0;
    if (!read_integer(&key_type, given[ARG_KEY_TYPE]) || !read_integer(&axis, given[ARG_AXIS]) ||
        !read_integer(&flags, given[ARG_FLAGS]) || !read_integer(&k, given[ARG_K])) {
        return false;
    }
    layout_choose(&request->layout, keys, axis);
    lanesort_top_k_args *args = &request->args;
    *args = (lanesort_top_k_args)LANESORT_TOP_K_ARGS(.key_type = (lanesort_type)key_type, .k = (uint64_t)k);
    args->keys = keys->data;
    args->length = (uint64_t)request->layout.length;
    args->layout = layout_describe(&request->layout, &args->rows, &args->inner);
    args->smallest = !(flags & FLAG_DESCENDING);
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    request->fits = true;
    fit(request, keys, &args->row_stride);
    return true;
}

static bool read_outputs(top_k_request *request) {
    const python_call *call = &request->call;
    lanesort_top_k_args *args = &request->args;
    array_view out;
    if (!call_read(call, &out, call->args[ARG_VALUES], "out")) return false;
    args->keys_out = out.data;
    fit(request, &out, &args->out_row_stride);

    if (!call_read(call, &out, call->args[ARG_INDICES], "out")) return false;
    args->indices_out = out.data;
    args->index_type = view_integer_type(&out);
    fit(request, &out, &args->out_row_stride);
    return true;
}

static bool read_lengths(top_k_request *request) {
    const python_call *call = &request->call;
    if (call->args[ARG_LENGTHS] == Py_None) return true;
    array_view lengths;
    if (!call_read(call, &lengths, call->args[ARG_LENGTHS], "lengths")) return false;
    request->args.lengths = lengths.data;
    request->args.length_type = view_integer_type(&lengths);
    uint64_t without_gaps = (uint64_t)request->layout.inner;
    fit(request, &lengths, &without_gaps);
    return call_read_status(call, call->args[ARG_STATUS], &request->args.status_out);
}

PyObject *python_top_k(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    top_k_request request;
    if (!call_open(&request.call, args, count, TOP_K_ARGS) || !read_keys(&request) ||
        !read_outputs(&request) || !read_lengths(&request)) {
        return NULL;
    }
    if (request.args.layout != LANESORT_LAYOUT_ROWS)
        request.args.row_stride = request.args.out_row_stride = 0;
    if (request.fits && !call_run(&request.call, &top_k, &request.args)) return NULL;
    return PyBool_FromLong(request.fits);
}
