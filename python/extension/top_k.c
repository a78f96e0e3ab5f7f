#include "results.h"

enum { ARG_AXIS = COMMON_ARGS, ARG_K, ARG_VALUES, ARG_INDICES, ARG_LENGTHS, ARG_STATUS };

typedef struct top_k_request {
    python_call call;
    row_layout layout;
    lanesort_top_k_args args;
    array_view shape;  // of new results, which are dense
    result_pair results;
} top_k_request;

DEFINE_OPERATION(top_k);

void set_top_k_flags(lanesort_top_k_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->smallest = !(flags & FLAG_DESCENDING);
    args->nan_largest = flags & FLAG_NAN_LARGEST;
}

static void read_keys(top_k_request *request) {
    python_call *call = &request->call;
    const int axis = call_axis(call, ARG_AXIS);
    layout_choose(&request->layout, &call->keys, axis);
    // A single key without dimensions gives results without dimensions, which cannot be empty.
    const int64_t k = call_integer(call, ARG_K, call->keys.ndim == 0, request->layout.length);

    lanesort_top_k_args *args = &request->args;
    *args = (lanesort_top_k_args)LANESORT_TOP_K_ARGS(.key_type = call->key_type, .keys = call->keys.data);
    set_top_k_flags(args, call->flags);
    args->k = (uint64_t)k;
    args->length = (uint64_t)request->layout.length;
    args->layout = layout_describe(&request->layout, &args->rows, &args->inner);

    request->shape = call->keys;
    request->shape.shape[axis] = k;
    make_dense(&request->shape);
    if (call_argument(call, ARG_VALUES) == Py_True) {
        call->fits &= layout_fits(&request->layout, &request->shape, &(uint64_t){0});
    }
}

static bool read_lengths(top_k_request *request, bool *has_lengths) {
    python_call *call = &request->call;
    PyObject *given = call_argument(call, ARG_LENGTHS);
    if (given == Py_None) return true;
    array_view lengths;
    void *status = NULL;
    if (!call_read_integers(call, &lengths, given, "lengths", &request->args.length_type) ||
        !call_read_word(call, ARG_STATUS, &status)) {
        return false;
    }
    request->args.lengths = lengths.data;
    request->args.status_out = status;
    uint64_t without_gaps = (uint64_t)request->layout.inner;
    call->fits &= view_is_aligned(&lengths) && layout_fits(&request->layout, &lengths, &without_gaps);
    *has_lengths = view_has_elements(&lengths);
    return true;
}

static bool read_and_select(top_k_request *request) {
    python_call *call = &request->call;
    lanesort_top_k_args *args = &request->args;
    if (call->fits) read_keys(request);
    if (!call->fits) return true;
    bool has_lengths = false;
    if (!read_lengths(request, &has_lengths)) return false;
    // Lengths are checked even where nothing is selected.
    const bool has_work = has_lengths || view_has_elements(&request->shape);
    call->fits &= !has_work || layout_fits(&request->layout, &call->keys, &args->row_stride);
    if (!call->fits) return true;
    if (!read_results(call, ARG_VALUES, &request->layout, &request->shape, &request->results)) return false;
    if (!call->fits || !has_work) return true;

    args->keys_out = request->results.values;
    args->indices_out = request->results.indices;
    args->out_row_stride = request->results.row_stride;
    if (args->layout != LANESORT_LAYOUT_ROWS) args->row_stride = args->out_row_stride = 0;
    return call_run(call, &top_k, args);
}

PyObject *python_top_k(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    top_k_request request;
    request.results = (result_pair){0};
    const bool succeeded = call_open(&request.call, args, count) && read_and_select(&request);
    return call_close(&request.call, succeeded, request.results.tuple);
}
