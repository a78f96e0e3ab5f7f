#include "results.h"

enum { ARG_OUT = COMMON_ARGS, ARG_TOP_K, ARG_TOP_P, ARG_TEMPERATURE, ARG_STATUS };

DEFINE_OPERATION(filter_logits);

static const void *vector_data(python_call *call, const array_view *view) {
    call->fits &= view->ndim == 1 && view_is_aligned(view) && view_step(view, 0) == 1;
    return view->data;
}

static bool read_top_k(python_call *call, lanesort_filter_logits_args *args) {
    PyObject *given = call_argument(call, ARG_TOP_K);
    if (PyLong_Check(given)) {
        args->top_k = (uint64_t)call_integer(call, ARG_TOP_K, 0, INT64_MAX);
        return true;
    }
    array_view view;
    if (!call_read_integers(call, &view, given, "top_k", &args->top_k_type)) return false;
    args->row_top_k = vector_data(call, &view);
    return true;
}

static bool read_float(python_call *call, int position, const char *name, float *number,
                       const float **array) {
    PyObject *given = call_argument(call, position);
    if (PyFloat_Check(given)) {
        *number = (float)PyFloat_AsDouble(given);
        return true;
    }
    array_view view;
    if (!call_read(call, &view, given, name) || !call_check_type(call, given, name, LANESORT_FLOAT32))
        return false;
    *array = vector_data(call, &view);
    return true;
}

static bool read_and_filter(python_call *call) {
    const array_view *logits = &call->keys;
    call->fits = call->fits && logits->ndim;
    if (!call->fits) return true;
    const int axis = logits->ndim - 1;
    lanesort_filter_logits_args args = LANESORT_FILTER_LOGITS_ARGS(.logit_type = call->key_type, .rows = 1);
    for (int d = 0; d < axis; d++) args.rows *= (uint64_t)logits->shape[d];
    args.length = (uint64_t)logits->shape[axis];
    array_view out;
    void *status = NULL;
    if (!call_read(call, &out, call_argument(call, ARG_OUT), "out") || !read_top_k(call, &args) ||
        !read_float(call, ARG_TOP_P, "top_p", &args.top_p, &args.row_top_p) ||
        !read_float(call, ARG_TEMPERATURE, "temperature", &args.temperature, &args.row_temperature) ||
        !call_read_word(call, ARG_STATUS, &status)) {
        return false;
    }
    args.logits = logits->data;
    args.logits_out = out.data;
    args.status_out = status;
    call->fits &=
        lies_in_order(logits, axis, &args.row_stride) && lies_in_order(&out, axis, &args.out_row_stride);
    return !call->fits || call_run(call, &filter_logits, &args);
}

PyObject *python_filter_logits(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    python_call call;
    const bool succeeded = call_open(&call, args, count) && read_and_filter(&call);
    return call_close(&call, succeeded, Py_NewRef(Py_True));
}
