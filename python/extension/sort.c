#include "results.h"

enum { ARG_AXIS = COMMON_ARGS, ARG_VALUES, ARG_INDICES, ARG_PAYLOADS, ARG_OFFSETS, ARG_PAYLOAD_OUTS };
enum { FIRST_PAYLOAD_RESULT = 2 };

DEFINE_OPERATION(sort);

void set_sort_flags(lanesort_sort_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->descending = flags & FLAG_DESCENDING;
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    args->unstable = flags & FLAG_UNSTABLE;
    args->algorithm = (lanesort_algorithm)(flags >> ALGORITHM_SHIFT & 3);
}

static bool read_payload(python_call *call, const row_layout *layout, Py_ssize_t i, lanesort_payload *payload,
                         lanesort_sort_args *args) {
    PyObject *model = PyTuple_GetItem(call_argument(call, ARG_PAYLOADS), i);
    PyObject *outs = call_argument(call, ARG_PAYLOAD_OUTS);
    PyObject *given = outs == Py_None ? Py_True : PyTuple_GetItem(outs, i);
    array_view in, out;
    if (!given || !call_read(call, &in, model, "a payload") ||
        !view_starts_with(&in, call->keys.ndim, call->keys.shape) ||
        !layout_fits(layout, &in, &args->row_stride)) {
        return false;
    }
    PyObject *dtype = PyObject_GetAttr(model, dtype_attribute);
    const bool is_read = dtype && read_result(call, FIRST_PAYLOAD_RESULT + i, given, dtype, &in, model, &out);
    Py_XDECREF(dtype);
    if (!is_read) return false;
    *payload =
        (lanesort_payload)LANESORT_PAYLOAD(.in = in.data, .out = view_has_elements(&in) ? out.data : NULL,
                                           .element_size = (size_t)layout_element_size(layout, &in));
    return layout_fits(layout, &out, &args->out_row_stride);
}

static bool read_and_sort(python_call *call, lanesort_payload *payloads, Py_ssize_t payload_count) {
    int axis = 0;
    if (!call_read_axis(call, ARG_AXIS, &axis)) return false;
    row_layout layout;
    layout_choose(&layout, &call->keys, axis);
    lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = call->key_type, .length = (uint64_t)layout.length,
                           .keys = call->keys.data, .payloads = payloads,
                           .payload_count = (size_t)payload_count);
    set_sort_flags(&args, call->flags);
    const bool has_segments = call_argument(call, ARG_OFFSETS) != Py_None;
    result_pair results;
    if (!layout_fits(&layout, &call->keys, &args.row_stride) ||
        (has_segments &&
         !call_read_offsets(call, ARG_OFFSETS, &args.offsets, &args.offset_type, &args.segments)) ||
        !read_results(call, ARG_VALUES, &layout, &call->keys, call->args[ARG_KEYS], &results)) {
        return false;
    }
    args.keys_out = results.values;
    args.indices_out = results.indices;
    args.out_row_stride = results.row_stride;
    for (Py_ssize_t i = 0; i < payload_count; i++) {
        if (!read_payload(call, &layout, i, &payloads[i], &args)) return false;
    }

    args.layout = has_segments ? LANESORT_LAYOUT_SEGMENTS : layout_describe(&layout, &args.rows, &args.inner);
    if (args.layout != LANESORT_LAYOUT_ROWS) args.row_stride = args.out_row_stride = 0;
    // Offsets are checked even where there are no keys.
    if (has_segments) return call_run_checked(call, sort, &args, &args.status_out, false);
    return !view_has_elements(&call->keys) || call_run(call, sort, &args);
}

static bool serve(python_call *call) {
    const Py_ssize_t count = PyTuple_Size(call->results) - FIRST_PAYLOAD_RESULT;
    lanesort_payload *payloads = PyMem_Calloc((size_t)count, sizeof *payloads);
    const bool is_served = payloads ? read_and_sort(call, payloads, count) : PyErr_NoMemory() != NULL;
    PyMem_Free(payloads);
    return is_served;
}

PyObject *python_sort(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    const Py_ssize_t payloads = count > ARG_PAYLOADS ? PyTuple_Size(args[ARG_PAYLOADS]) : 0;
    return payloads < 0 ? NULL : call_serve(serve, FIRST_PAYLOAD_RESULT + payloads, args, count);
}
