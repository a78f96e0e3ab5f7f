#include "results.h"

enum { ARG_AXIS = COMMON_ARGS, ARG_PLACES, ARG_OFFSETS };
enum { RESULT_VALUES, RESULT_INDICES, RESULT_WEIGHTS, RESULT_COUNT };

DEFINE_OPERATION(kth);

void set_kth_flags(lanesort_kth_args *args, long flags) {
    args->index_type = index_type_of(flags);
    args->descending = flags & FLAG_DESCENDING;
    args->nan_largest = flags & FLAG_NAN_LARGEST;
    args->skip_nans = flags & FLAG_SKIP_NANS;
    args->rounding = (lanesort_rounding)(flags >> ROUNDING_SHIFT & 3);
}

static bool read_keys(const array_view *keys, int axis, lanesort_kth_args *args) {
    if (!keys->ndim || !lies_in_order(keys, axis, &args->row_stride)) return false;
    args->rows = args->inner = 1;
    for (int d = 0; d < keys->ndim; d++) {
        if (d == axis) args->length = (uint64_t)keys->shape[d];
        if (d != axis) *(d < axis ? &args->rows : &args->inner) *= (uint64_t)keys->shape[d];
    }
    args->layout = args->inner == 1 ? LANESORT_LAYOUT_ROWS : LANESORT_LAYOUT_AXIS;
    if (args->inner == 1) args->inner = 0;
    return true;
}

// `listed` has eight bytes for each place.
static bool list_places(const python_call *call, PyObject *tuple, void *listed, lanesort_kth_args *args) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    const bool is_narrow = call->flags & FLAG_FLOAT32_QUANTILES;
    const bool has_floats = count && PyFloat_Check(PyTuple_GetItem(tuple, 0));
    args->places = listed;
    args->count = (uint64_t)count;
    args->places_on_host = true;
    if (has_floats) args->place_type = is_narrow ? LANESORT_FLOAT32 : LANESORT_FLOAT64;
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *place = PyTuple_GetItem(tuple, i);
        int overflows = 0;  // the place is then -1, which the library refuses
        if (!has_floats) ((int64_t *)listed)[i] = PyLong_AsLongLongAndOverflow(place, &overflows);
        if (has_floats && is_narrow) ((float *)listed)[i] = (float)PyFloat_AsDouble(place);
        if (has_floats && !is_narrow) ((double *)listed)[i] = PyFloat_AsDouble(place);
    }
    return !PyErr_Occurred();
}

// `counted` is the dimension along which a row's own places lie.
static bool read_places(const python_call *call, int counted, void *listed, lanesort_kth_args *args) {
    PyObject *given = call_argument(call, ARG_PLACES);
    args->commonest = given == Py_None;
    if (args->commonest) return true;
    if (listed) return list_places(call, given, listed, args);
    array_view places;
    uint64_t row_stride = 0;
    if (!call_read(call, &places, given, "the array of places") ||
        !call_find_type(call, given, &args->place_type) || !places.ndim ||
        !lies_in_order(&places, places.ndim - 1, &row_stride) || row_stride) {
        return false;
    }
    args->places = places.data;
    args->places_per_row = places.ndim > 1;
    args->count = (uint64_t)places.shape[args->places_per_row ? counted : 0];
    return true;
}

// Puts in `shape` that of the results for `count` places.
static void find_shape(const python_call *call, int axis, const lanesort_kth_args *args, uint64_t count,
                       array_view *shape) {
    shape->ndim = 0;
    if (args->offsets) shape->shape[shape->ndim++] = (int64_t)args->segments;
    for (int d = 0; d < call->keys.ndim; d++) {
        if (d != axis) shape->shape[shape->ndim++] = call->keys.shape[d];
        if (d == axis && !(call->flags & FLAG_DROPS_AXIS)) shape->shape[shape->ndim++] = (int64_t)count;
    }
}

static bool make_weights(python_call *call, int axis, lanesort_kth_args *args) {
    array_view shape;
    find_shape(call, axis, args, args->count, &shape);
    const char *name = args->place_type == LANESORT_FLOAT32 ? "float32" : "float64";
    PyObject *dtype = PyObject_CallFunction(call_hook(call, HOOK_DTYPE), "s", name);
    const bool is_made =
        dtype && new_result(call, RESULT_WEIGHTS, dtype, shape.ndim, shape.shape, &args->weights_out);
    Py_XDECREF(dtype);
    return is_made;
}

static bool read_and_select(python_call *call, void *listed) {
    lanesort_kth_args args = LANESORT_KTH_ARGS(.key_type = call->key_type, .keys = call->keys.data);
    set_kth_flags(&args, call->flags);
    int axis = 0;
    if (!call_read_axis(call, ARG_AXIS, &axis) || !read_keys(&call->keys, axis, &args)) return false;
    if (call_argument(call, ARG_OFFSETS) != Py_None) {
        if (!call_read_offsets(call, ARG_OFFSETS, &args.offsets, &args.offset_type, &args.segments))
            return false;
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.rows = 0;
    }
    if (!read_places(call, args.offsets ? 1 : axis, listed, &args)) return false;

    const uint64_t count = args.commonest ? 1 : args.count << (args.rounding == LANESORT_ROUNDING_BOTH);
    if (call->flags & FLAG_DROPS_AXIS && count != 1) return false;
    array_view shape;
    find_shape(call, axis, &args, count, &shape);
    shape.item_size = call->keys.item_size;
    if (!new_result(call, RESULT_VALUES, call->key_dtype, shape.ndim, shape.shape, &args.keys_out) ||
        (call->flags & FLAG_WITH_INDICES && !new_result(call, RESULT_INDICES, call_index_dtype(call),
                                                        shape.ndim, shape.shape, &args.indices_out)) ||
        (call->flags & FLAG_WITH_WEIGHTS && !make_weights(call, axis, &args))) {
        return false;
    }
    // Only a run checks the places.
    if (!view_has_elements(&shape)) return !(call->flags & FLAG_AS_GIVEN);
    const bool may_be_bad = args.offsets || !(args.commonest || listed);
    return may_be_bad ? call_run_checked(call, kth, &args, &args.status_out, false)
                      : call_run(call, kth, &args);
}

static bool serve(python_call *call) {
    PyObject *places = call_argument(call, ARG_PLACES);
    if (!PyTuple_Check(places)) return read_and_select(call, NULL);
    void *listed = PyMem_Calloc((size_t)PyTuple_Size(places), sizeof(int64_t));
    const bool is_served = listed ? read_and_select(call, listed) : PyErr_NoMemory() != NULL;
    PyMem_Free(listed);
    return is_served;
}

PyObject *python_kth(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    return call_serve(serve, RESULT_COUNT, args, count);
}
