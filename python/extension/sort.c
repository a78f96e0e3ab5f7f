#include "results.h"

enum {
    ARG_AXIS = COMMON_ARGS,
    ARG_VALUES,
    ARG_INDICES,
    ARG_PAYLOADS,
    ARG_PAYLOAD_OUTS,
    ARG_OFFSETS,
    ARG_STATUS
};

typedef struct sort_request {
    python_call call;
    row_layout layout;
    lanesort_sort_args args;
    lanesort_payload *payloads;  // owned
    result_pair results;
} sort_request;

DEFINE_OPERATION(sort);

void set_sort_flags(lanesort_sort_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->descending = flags & FLAG_DESCENDING;
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    args->unstable = flags & FLAG_UNSTABLE;
    args->algorithm = (lanesort_algorithm)(flags >> ALGORITHM_SHIFT & 3);
}

static void read_keys(sort_request *request) {
    python_call *call = &request->call;
    lanesort_sort_args *args = &request->args;
    *args = (lanesort_sort_args)LANESORT_SORT_ARGS(.key_type = call->key_type, .keys = call->keys.data);
    set_sort_flags(args, call->flags);
    layout_choose(&request->layout, &call->keys, call_axis(call, ARG_AXIS));
    call->fits &= layout_fits(&request->layout, &call->keys, &args->row_stride);
}

static bool read_outputs(sort_request *request) {
    array_view shape = request->call.keys;
    const array_view *dense = make_dense(&shape) ? &shape : NULL;
    if (!read_results(&request->call, ARG_VALUES, &request->layout, dense, &request->results)) return false;
    request->args.keys_out = request->results.values;
    request->args.indices_out = request->results.indices;
    request->args.out_row_stride = request->results.row_stride;
    return true;
}

static bool check_same_dtype(PyObject *in, PyObject *out) {
    PyObject *wanted = PyObject_GetAttr(in, dtype_attribute);
    PyObject *found = wanted ? PyObject_GetAttr(out, dtype_attribute) : NULL;
    if (found && PyObject_RichCompareBool(found, wanted, Py_EQ) == 0) {
        PyErr_Format(PyExc_TypeError, "out has dtype %S, but its payload has %S", found, wanted);
    }
    Py_XDECREF(wanted);
    Py_XDECREF(found);
    return !PyErr_Occurred();
}

static bool read_payload(sort_request *request, Py_ssize_t i) {
    python_call *call = &request->call;
    PyObject *given_in = PyTuple_GetItem(call_argument(call, ARG_PAYLOADS), i);
    PyObject *given_out = PyTuple_GetItem(call_argument(call, ARG_PAYLOAD_OUTS), i);
    array_view in, out;
    if (!given_in || !given_out || !check_same_dtype(given_in, given_out) ||
        !call_read(call, &in, given_in, "a payload") || !call_read(call, &out, given_out, "out")) {
        return false;
    }
    lanesort_payload *payload = &request->payloads[i];
    *payload =
        (lanesort_payload)LANESORT_PAYLOAD(.in = in.data, .out = view_has_elements(&in) ? out.data : NULL);
    payload->element_size = (size_t)layout_element_size(&request->layout, &in);
    call->fits &= layout_fits(&request->layout, &in, &request->args.row_stride) &&
                  layout_fits(&request->layout, &out, &request->args.out_row_stride);
    return true;
}

static bool read_payloads(sort_request *request) {
    PyObject *given = call_argument(&request->call, ARG_PAYLOADS);
    const Py_ssize_t count = given == Py_None ? 0 : PyTuple_Size(given);
    if (count <= 0) return count == 0;
    request->payloads = PyMem_Calloc((size_t)count, sizeof *request->payloads);
    if (!request->payloads) return PyErr_NoMemory() != NULL;
    request->args.payloads = request->payloads;
    request->args.payload_count = (size_t)count;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!read_payload(request, i)) return false;
    }
    return true;
}

static bool read_segments(sort_request *request) {
    python_call *call = &request->call;
    lanesort_sort_args *args = &request->args;
    PyObject *given = call_argument(call, ARG_OFFSETS);
    if (given == Py_None) return true;
    array_view offsets;
    void *status = NULL;
    if (!call_read_integers(call, &offsets, given, "offsets", &args->offset_type) ||
        !call_read_word(call, ARG_STATUS, &status)) {
        return false;
    }
    if (offsets.ndim != 1 || offsets.shape[0] == 0) {
        PyErr_SetString(PyExc_ValueError, "offsets must be one-dimensional and hold at least one offset");
        return false;
    }
    args->offsets = offsets.data;
    args->segments = (uint64_t)offsets.shape[0] - 1;
    args->status_out = status;
    call->fits &= view_is_aligned(&offsets) && view_step(&offsets, 0) == 1;
    return true;
}

static bool read_and_sort(sort_request *request) {
    const python_call *call = &request->call;
    lanesort_sort_args *args = &request->args;
    if (call->fits) read_keys(request);
    if (!call->fits) return true;
    if (!read_outputs(request) || !read_payloads(request) || !read_segments(request)) return false;
    // Offsets are checked even where there are no keys.
    if (!call->fits || !(view_has_elements(&call->keys) || args->offsets)) return true;

    args->length = (uint64_t)request->layout.length;
    args->layout = args->offsets ? LANESORT_LAYOUT_SEGMENTS
                                 : layout_describe(&request->layout, &args->rows, &args->inner);
    if (args->layout != LANESORT_LAYOUT_ROWS) args->row_stride = args->out_row_stride = 0;
    return call_run(call, &sort, args);
}

PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    sort_request request;
    request.payloads = NULL;
    request.results = (result_pair){0};
    const bool succeeded = call_open(&request.call, args, count) && read_and_sort(&request);
    PyMem_Free(request.payloads);
    return call_close(&request.call, succeeded, request.results.tuple);
}
