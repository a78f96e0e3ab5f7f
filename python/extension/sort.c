#include "call.h"
#include "layout.h"
#include "operations.h"

enum {
    ARG_KEY_TYPE = COMMON_ARGS,
    ARG_AXIS,
    ARG_FLAGS,
    ARG_VALUES,
    ARG_INDICES,
    ARG_PAYLOADS,
    ARG_PAYLOAD_OUTS,
    ARG_OFFSETS,
    ARG_STATUS,
    SORT_ARGS
};

typedef struct sort_request {
    python_call call;
    row_layout layout;
    lanesort_sort_args args;
    bool fits;  // whether the library can take every array so far as it lies
} sort_request;

DEFINE_OPERATION(sort);

static void fit(sort_request *request, const array_view *array, uint64_t *shared_stride) {
    request->fits &= layout_fits(&request->layout, array, shared_stride);
}

static bool read_keys(sort_request *request) {
    PyObject *const *given = request->call.args;
    const array_view *keys = &request->call.keys;
    long key_type = 0, axis = 0, flags = 0;
    if (!read_integer(&key_type, given[ARG_KEY_TYPE]) || !read_integer(&axis, given[ARG_AXIS]) ||
        !read_integer(&flags, given[ARG_FLAGS])) {
        return false;
    }
    layout_choose(&request->layout, keys, axis);
    request->args = (lanesort_sort_args)LANESORT_SORT_ARGS(.key_type = (lanesort_type)key_type);
    request->args.keys = keys->data;
    request->args.descending = flags & FLAG_DESCENDING;
    request->args.nan_largest = flags & FLAG_NAN_LARGEST;
    request->args.unstable = flags & FLAG_UNSTABLE;
    request->args.algorithm = (lanesort_algorithm)(flags >> ALGORITHM_SHIFT);
    request->fits = view_is_aligned(keys);
    fit(request, keys, &request->args.row_stride);
    return true;
}

static bool read_outputs(sort_request *request) {
    const python_call *call = &request->call;
    lanesort_sort_args *args = &request->args;
    array_view out;
    if (call->args[ARG_VALUES] != Py_None) {
        if (!call_read(call, &out, call->args[ARG_VALUES], "out")) return false;
        args->keys_out = out.data;
        request->fits &= view_is_aligned(&out);
        fit(request, &out, &args->out_row_stride);
    }
    if (call->args[ARG_INDICES] != Py_None) {
        if (!call_read(call, &out, call->args[ARG_INDICES], "out")) return false;
        args->indices_out = out.data;
        args->index_type = view_integer_type(&out);
        request->fits &= view_is_aligned(&out);
        fit(request, &out, &args->out_row_stride);
    }
    return true;
}

static bool read_payload(sort_request *request, lanesort_payload *payload, Py_ssize_t i) {
    const python_call *call = &request->call;
    PyObject *given_in = PyTuple_GetItem(call->args[ARG_PAYLOADS], i);
    PyObject *given_out = PyTuple_GetItem(call->args[ARG_PAYLOAD_OUTS], i);
    array_view in, out;
    if (!given_in || !given_out || !call_read(call, &in, given_in, "a payload") ||
        !call_read(call, &out, given_out, "out")) {
        return false;
    }
    *payload =
        (lanesort_payload)LANESORT_PAYLOAD(.in = in.data, .out = view_has_elements(&in) ? out.data : NULL);
    payload->element_size = (size_t)layout_element_size(&request->layout, &in);
    fit(request, &in, &request->args.row_stride);
    fit(request, &out, &request->args.out_row_stride);
    return true;
}

static bool read_segments(sort_request *request) {
    const python_call *call = &request->call;
    lanesort_sort_args *args = &request->args;
    array_view offsets;
    if (!call_read(call, &offsets, call->args[ARG_OFFSETS], "offsets")) return false;
    if (offsets.ndim != 1 || offsets.shape[0] == 0) {
        PyErr_SetString(PyExc_ValueError, "offsets must be one-dimensional and hold at least one offset");
        return false;
    }
    args->offsets = offsets.data;
    args->offset_type = view_integer_type(&offsets);
    args->segments = (uint64_t)offsets.shape[0] - 1;
    request->fits &=
        view_is_aligned(&offsets) && (!args->segments || offsets.strides[0] == offsets.item_size);
    return call_read_status(call, call->args[ARG_STATUS], &args->status_out);
}

static void set_shape(lanesort_sort_args *args, const row_layout *layout, bool has_keys) {
    args->length = has_keys ? (uint64_t)layout->length : 0;
    if (args->offsets) {
        args->layout = LANESORT_LAYOUT_SEGMENTS;
    } else if (has_keys) {
        args->layout = layout_describe(layout, &args->rows, &args->inner);
    }
    if (args->layout != LANESORT_LAYOUT_ROWS) args->row_stride = args->out_row_stride = 0;
}

static bool read_and_sort(sort_request *request, lanesort_payload *payloads, Py_ssize_t payload_count) {
    if (!read_keys(request) || !read_outputs(request)) return false;
    for (Py_ssize_t i = 0; i < payload_count; i++) {
        if (!read_payload(request, &payloads[i], i)) return false;
    }
    request->args.payloads = payloads;
    request->args.payload_count = (size_t)payload_count;
    if (request->call.args[ARG_OFFSETS] != Py_None && !read_segments(request)) return false;
    set_shape(&request->args, &request->layout, view_has_elements(&request->call.keys));
    return !request->fits || call_run(&request->call, &sort, &request->args);
}

PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    sort_request request;
    if (!call_open(&request.call, args, count, SORT_ARGS)) return NULL;
    const Py_ssize_t payload_count = PyTuple_Size(args[ARG_PAYLOADS]);
    if (payload_count < 0) return NULL;
    lanesort_payload *payloads = NULL;
    if (payload_count) {
        payloads = PyMem_Calloc((size_t)payload_count, sizeof *payloads);
        if (!payloads) return PyErr_NoMemory();
    }
    const bool succeeded = read_and_sort(&request, payloads, payload_count);
    PyMem_Free(payloads);
    return succeeded ? PyBool_FromLong(request.fits) : NULL;
}
