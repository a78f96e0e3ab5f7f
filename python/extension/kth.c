#include "results.h"

enum { ARG_AXIS = COMMON_ARGS, ARG_PLACES, ARG_VALUES, ARG_INDICES, ARG_WEIGHTS, ARG_OFFSETS, ARG_STATUS };

typedef struct kth_request {
    python_call call;
    lanesort_kth_args args;
    int axis;
    void *listed;  // owned: the places of a tuple
} kth_request;

DEFINE_OPERATION(kth);

void set_kth_flags(lanesort_kth_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->descending = flags & FLAG_DESCENDING;
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    args->skip_nans = flags & FLAG_SKIP_NANS;
    args->rounding = (lanesort_rounding)(flags >> ROUNDING_SHIFT & 3);
}

static void read_keys(kth_request *request) {
    python_call *call = &request->call;
    const array_view *keys = &call->keys;
    lanesort_kth_args *args = &request->args;
    *args = (lanesort_kth_args)LANESORT_KTH_ARGS(.key_type = call->key_type, .keys = keys->data, .rows = 1,
                                                 .inner = 1);
    set_kth_flags(args, call->flags);
    request->axis = call_axis(call, ARG_AXIS);
    call->fits = call->fits && keys->ndim && lies_in_order(keys, request->axis, &args->row_stride);
    for (int d = 0; d < keys->ndim; d++) {
        if (d == request->axis) args->length = (uint64_t)keys->shape[d];
        if (d != request->axis) *(d < request->axis ? &args->rows : &args->inner) *= (uint64_t)keys->shape[d];
    }
    args->layout = args->inner == 1 ? LANESORT_LAYOUT_ROWS : LANESORT_LAYOUT_AXIS;
    if (args->inner == 1) args->inner = 0;
}

static bool list_places(kth_request *request, PyObject *tuple) {
    lanesort_kth_args *args = &request->args;
    const Py_ssize_t count = PyTuple_Size(tuple);
    const bool is_narrow = request->call.flags & FLAG_FLOAT32_QUANTILES;
    const bool has_floats = count && PyFloat_Check(PyTuple_GetItem(tuple, 0));
    args->places = request->listed = PyMem_Calloc((size_t)count + 1, sizeof(int64_t));
    if (!request->listed) return PyErr_NoMemory() != NULL;
    args->count = (uint64_t)count;
    args->places_on_host = true;
    if (has_floats) args->place_type = is_narrow ? LANESORT_FLOAT32 : LANESORT_FLOAT64;
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *place = PyTuple_GetItem(tuple, i);
        if (!has_floats) ((int64_t *)request->listed)[i] = PyLong_AsLongLong(place);
        if (has_floats && is_narrow) ((float *)request->listed)[i] = (float)PyFloat_AsDouble(place);
        if (has_floats && !is_narrow) ((double *)request->listed)[i] = PyFloat_AsDouble(place);
    }
    return !PyErr_Occurred();
}

static bool read_dense(python_call *call, int position, const char *name, array_view *view,
                       lanesort_type *type) {
    PyObject *given = call_argument(call, position);
    if (!call_read(call, view, given, name) || !call_find_type(call, given, type)) return false;
    uint64_t row_stride = 0;
    call->fits &= *type && view->ndim && lies_in_order(view, view->ndim - 1, &row_stride) && !row_stride;
    return true;
}

static bool read_places(kth_request *request) {
    lanesort_kth_args *args = &request->args;
    PyObject *given = call_argument(&request->call, ARG_PLACES);
    args->commonest = given == Py_None;
    if (args->commonest) return true;
    if (PyTuple_Check(given)) return list_places(request, given);
    array_view places;
    if (!read_dense(&request->call, ARG_PLACES, "the array of places", &places, &args->place_type))
        return false;
    args->places = places.data;
    args->places_per_row = places.ndim > 1;
    const bool has_segments = call_argument(&request->call, ARG_OFFSETS) != Py_None;
    if (request->call.fits)
        args->count = (uint64_t)places.shape[!args->places_per_row ? 0 : has_segments ? 1 : request->axis];
    return true;
}

static bool read_segments(kth_request *request) {
    lanesort_kth_args *args = &request->args;
    if (call_argument(&request->call, ARG_OFFSETS) == Py_None) return true;
    array_view offsets;
    if (!read_dense(&request->call, ARG_OFFSETS, "offsets", &offsets, &args->offset_type)) return false;
    args->layout = LANESORT_LAYOUT_SEGMENTS;
    args->rows = 0;
    args->offsets = offsets.data;
    if (request->call.fits) args->segments = (uint64_t)offsets.shape[0] - 1;
    return true;
}

static bool read_output(const python_call *call, int position, void **data_out) {
    array_view view;
    if (call_argument(call, position) == Py_None) return true;
    if (!call_read(call, &view, call_argument(call, position), "out")) return false;
    *data_out = view.data;
    return true;
}

static bool read_and_select(kth_request *request) {
    python_call *call = &request->call;
    lanesort_kth_args *args = &request->args;
    if (call->fits) read_keys(request);
    if (!call->fits) return true;
    void *status = NULL;
    if (!read_places(request) || !read_segments(request) || !read_output(call, ARG_VALUES, &args->keys_out) ||
        !read_output(call, ARG_INDICES, &args->indices_out) ||
        !read_output(call, ARG_WEIGHTS, &args->weights_out) || !call_read_word(call, ARG_STATUS, &status)) {
        return false;
    }
    args->status_out = status;
    return !call->fits || call_run(call, &kth, args);
}

PyObject *python_kth(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    kth_request request;
    request.listed = NULL;
    const bool succeeded = call_open(&request.call, args, count) && read_and_select(&request);
    PyMem_Free(request.listed);
    return call_close(&request.call, succeeded, Py_NewRef(Py_True));
}
