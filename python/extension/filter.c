#include "results.h"

enum { ARG_OUT = COMMON_ARGS, ARG_TOP_K, ARG_TOP_P, ARG_TEMPERATURE };

DEFINE_OPERATION(filter_logits);

// Python flattens the parameters of logits that have more dimensions than two, once it has checked them.
static bool has_one_a_row(const python_call *call, const array_view *view, uint64_t rows) {
    return view_is_dense_vector(view) && (uint64_t)view->shape[0] == rows &&
           (call->keys.ndim == 2 || !(call->flags & FLAG_AS_GIVEN));
}

static bool read_top_k(const python_call *call, lanesort_filter_logits_args *args) {
    PyObject *given = call_argument(call, ARG_TOP_K);
    int64_t number = 0;
    if (read_integer(given, 0, INT64_MAX, &number)) {
        args->top_k = (uint64_t)number;
        return true;
    }
    array_view view;
    if (!call_read_integers(call, &view, given, "top_k", &args->top_k_type)) return false;
    args->row_top_k = view.data;
    return has_one_a_row(call, &view, args->rows);
}

static bool read_float(const python_call *call, int position, const char *name, uint64_t rows, float *number,
                       const float **array) {
    PyObject *given = call_argument(call, position);
    if (PyFloat_Check(given)) {
        *number = (float)PyFloat_AsDouble(given);
        return true;
    }
    array_view view;
    lanesort_type type = LANESORT_DEFAULT_TYPE;
    if (!call_read(call, &view, given, name) || !call_find_type(call, given, &type)) return false;
    *array = (const void *)view.data;
    return type == LANESORT_FLOAT32 && has_one_a_row(call, &view, rows);
}

static bool serve(python_call *call) {
    const array_view *logits = &call->keys;
    if (!logits->ndim) return false;
    const int axis = logits->ndim - 1;
    lanesort_filter_logits_args args =
        LANESORT_FILTER_LOGITS_ARGS(.logit_type = call->key_type, .rows = 1,
                                    .length = (uint64_t)logits->shape[axis], .logits = logits->data);
    for (int d = 0; d < axis; d++) args.rows *= (uint64_t)logits->shape[d];
    array_view out;
    if (!lies_in_order(logits, axis, &args.row_stride) || !read_top_k(call, &args) ||
        !read_float(call, ARG_TOP_P, "top_p", args.rows, &args.top_p, &args.row_top_p) ||
        !read_float(call, ARG_TEMPERATURE, "temperature", args.rows, &args.temperature,
                    &args.row_temperature) ||
        !read_result(call, 0, call_argument(call, ARG_OUT), call->key_dtype, logits, NULL, &out) ||
        !lies_in_order(&out, axis, &args.out_row_stride)) {
        return false;
    }
    args.logits_out = out.data;
    if (!view_has_elements(logits)) return true;
    if (args.row_top_k || args.row_top_p || args.row_temperature)
        return call_run_checked(call, filter_logits, &args, &args.status_out, false);
    return call_run(call, filter_logits, &args);
}

PyObject *python_filter_logits(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    return call_serve(serve, 1, args, count);
}
