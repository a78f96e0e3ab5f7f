#include "results.h"

enum { ARG_AXIS = COMMON_ARGS, ARG_K, ARG_VALUES, ARG_INDICES, ARG_LIMITS, ARG_FILL };

DEFINE_OPERATION(top_k);

void set_top_k_flags(lanesort_top_k_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->smallest = !(flags & FLAG_DESCENDING);
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    args->unsorted = flags & FLAG_UNSORTED;
}

// Reads an array with one integer for each row. Its shape is the keys', without the axis or with 1 along it.
static bool read_row_integers(const python_call *call, int position, const char *name,
                              const row_layout *layout, int axis, const void **data_out,
                              lanesort_type *type_out) {
    PyObject *given = call_argument(call, position);
    array_view view;
    if (given == Py_None) return true;
    if (!call_read_integers(call, &view, given, name, type_out)) return false;
    if (view.ndim == call->keys.ndim - 1) {
        for (int d = view.ndim++; d > axis; d--) {
            view.shape[d] = view.shape[d - 1];
            view.strides[d] = view.strides[d - 1];
        }
        view.shape[axis] = 1;
    }
    if (view.ndim != call->keys.ndim) return false;
    for (int d = 0; d < view.ndim; d++) {
        if (view.shape[d] != (d == axis ? 1 : call->keys.shape[d])) return false;
    }
    *data_out = view_has_elements(&view) ? view.data : NULL;
    return view_is_aligned(&view) && layout_fits(layout, &view, &(uint64_t){(uint64_t)layout->inner});
}

static bool serve_segments(python_call *call, lanesort_top_k_args *args) {
    if (!call_read_offsets(call, ARG_LIMITS, &args->offsets, &args->offset_type, &args->segments) ||
        !view_is_dense_vector(&call->keys)) {
        return false;
    }
    args->layout = LANESORT_LAYOUT_SEGMENTS;
    const int64_t size = call->keys.item_size, k = (int64_t)args->k;
    const array_view top = {
        .ndim = 2, .item_size = size, .shape = {(int64_t)args->segments, k}, .strides = {k * size, size}};
    row_layout layout;
    layout_choose(&layout, &top, 1);
    result_pair results;
    if (!read_results(call, ARG_VALUES, &layout, &top, NULL, &results)) return false;
    if (args->segments > 1 && k && results.row_stride != args->k) return false;
    args->keys_out = results.values;
    args->indices_out = results.indices;
    return call_run_checked(call, top_k, args, &args->status_out, false);
}

static bool serve_rows(python_call *call, lanesort_top_k_args *args, const row_layout *layout, int axis) {
    if (!read_row_integers(call, ARG_LIMITS, "lengths", layout, axis, &args->lengths, &args->length_type))
        return false;
    array_view top = call->keys;
    top.shape[axis] = (int64_t)args->k;
    // Lengths are checked even where nothing is selected.
    const bool has_work = args->lengths || view_has_elements(&top);
    result_pair results;
    if ((has_work && !layout_fits(layout, &call->keys, &args->row_stride)) ||
        !read_results(call, ARG_VALUES, layout, &top, NULL, &results)) {
        return false;
    }
    args->keys_out = results.values;
    args->indices_out = results.indices;
    args->out_row_stride = results.row_stride;
    args->layout = layout_describe(layout, &args->rows, &args->inner);
    if (args->layout != LANESORT_LAYOUT_ROWS) args->row_stride = args->out_row_stride = 0;
    if (args->lengths) return call_run_checked(call, top_k, args, &args->status_out, false);
    return !has_work || call_run(call, top_k, args);
}

static bool serve(python_call *call) {
    int axis = 0;
    if (!call_read_axis(call, ARG_AXIS, &axis)) return false;
    // A single key without dimensions gives results without dimensions, which cannot be empty.
    const bool is_scalar = call->keys.ndim == 0,
               is_padded = call_argument(call, ARG_LIMITS) != Py_None && !is_scalar;
    const int64_t length = is_scalar ? 1 : call->keys.shape[axis];
    int64_t k = 0;
    if (!read_integer(call_argument(call, ARG_K), is_scalar, is_padded ? INT64_MAX / 8 : length, &k))
        return false;
    PyObject *given_fill = call_argument(call, ARG_FILL);
    // Its first bytes are the key's, since every supported host is little-endian.
    const uint64_t fill = given_fill == Py_None ? 0 : PyLong_AsUnsignedLongLong(given_fill);
    if (PyErr_Occurred()) return false;
    lanesort_top_k_args args = LANESORT_TOP_K_ARGS(.key_type = call->key_type, .length = (uint64_t)length,
                                                   .k = (uint64_t)k, .keys = call->keys.data, .fill = &fill);
    set_top_k_flags(&args, call->flags);
    if (call->flags & FLAG_SEGMENTED) return serve_segments(call, &args);

    // The layout ignores an axis of one key, whose stride means nothing, but its results may be longer.
    array_view model = call->keys;
    if (length == 1 && k > 1) {
        model.shape[axis] = k;
        model.strides[axis] = model.item_size;
        for (int later = axis + 1; later < model.ndim; later++) model.strides[axis] *= model.shape[later];
    }
    row_layout layout;
    layout_choose(&layout, &model, axis);
    layout.length = length;
    return serve_rows(call, &args, &layout, axis);
}

PyObject *python_top_k(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    return call_serve(serve, 2, args, count);
}
