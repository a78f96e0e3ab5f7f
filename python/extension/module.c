// The module lanesort._core, which lanesort/_core.pyi describes.
#include "call.h"

PyObject *dtype_attribute, *unusable_gpu, *bad_array;

static int release(void *object) {
    Py_DECREF((PyObject *)object);
    return 0;
}

// The CUDA driver calls this on a thread of its own, which must neither block nor call CUDA. If Python can
// take no more calls, the object is merely kept.
static void release_later(void *object) {
    if (Py_IsInitialized()) (void)Py_AddPendingCall(release, object);
}

static int add_key_types(PyObject *module) {
    PyObject *types = PyDict_New();
    if (!types) return -1;
    int result = 0;
    for (long type = LANESORT_BOOL; result == 0 && lanesort_type_name((lanesort_type)type); type++) {
        PyObject *code = PyLong_FromLong(type);
        result = code ? PyDict_SetItemString(types, lanesort_type_name((lanesort_type)type), code) : -1;
        Py_XDECREF(code);
    }
    if (result == 0) result = PyModule_AddObjectRef(module, "KEY_TYPES", types);
    Py_DECREF(types);
    return result;
}

static int add_constants(PyObject *module) {
    static const struct {
        const char *name;
        long value;
    } integers[] = {
        {"DESCENDING", FLAG_DESCENDING},
        {"NAN_LARGEST", FLAG_NAN_LARGEST},
        {"UNSTABLE", FLAG_UNSTABLE},
        {"BITONIC", LANESORT_ALGORITHM_BITONIC << ALGORITHM_SHIFT},
        {"RADIX", LANESORT_ALGORITHM_RADIX << ALGORITHM_SHIFT},
        {"UNSORTED", FLAG_UNSORTED},
        {"SEGMENTED", FLAG_SEGMENTED},
        {"NANS_APART", FLAG_NANS_APART},
        {"UNPADDED", FLAG_UNPADDED},
        {"CONSECUTIVE", LANESORT_GROUPING_CONSECUTIVE << GROUPING_SHIFT},
        {"NUMBERED", LANESORT_GROUPING_NUMBERED << GROUPING_SHIFT},
        {"SKIP_NANS", FLAG_SKIP_NANS},
        {"HIGHER", LANESORT_ROUNDING_HIGHER << ROUNDING_SHIFT},
        {"NEAREST", LANESORT_ROUNDING_NEAREST << ROUNDING_SHIFT},
        {"BOTH", LANESORT_ROUNDING_BOTH << ROUNDING_SHIFT},
        {"FLOAT32_QUANTILES", FLAG_FLOAT32_QUANTILES},
        {"WITH_INDICES", FLAG_WITH_INDICES},
        {"WITH_WEIGHTS", FLAG_WITH_WEIGHTS},
        {"WITHOUT_WAIT", FLAG_WITHOUT_WAIT},
        {"DROPS_AXIS", FLAG_DROPS_AXIS},
        {"AS_GIVEN", FLAG_AS_GIVEN},
        {"UNCHECKED", FLAG_UNCHECKED},
        {"INT32_INDICES", FLAG_INT32_INDICES},
    };
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        if (PyModule_AddIntConstant(module, integers[i].name, integers[i].value) != 0) return -1;
    }
    dtype_attribute = PyUnicode_InternFromString("dtype");
    unusable_gpu = PyErr_NewException("lanesort._core.UnusableGpu", PyExc_RuntimeError, NULL);
    bad_array = PyErr_NewException("lanesort._core.BadArray", PyExc_ValueError, NULL);
    if (!dtype_attribute || PyModule_AddObjectRef(module, "UnusableGpu", unusable_gpu) != 0 ||
        PyModule_AddObjectRef(module, "BadArray", bad_array) != 0 ||
        PyModule_AddIntConstant(module, "RELEASE_LATER", (long)(intptr_t)release_later) != 0 ||
        PyModule_AddStringConstant(module, "TARGETS", lanesort_gpu_targets()) != 0 ||
        PyModule_AddStringConstant(module, "VERSION", lanesort_version()) != 0) {
        return -1;
    }
    return add_key_types(module);
}

static PyMethodDef methods[] = {
    {"sort", (PyCFunction)(void (*)(void))python_sort, METH_FASTCALL, NULL},
    {"lexsort", (PyCFunction)(void (*)(void))python_lexsort, METH_FASTCALL, NULL},
    {"unique", (PyCFunction)(void (*)(void))python_unique, METH_FASTCALL, NULL},
    {"top_k", (PyCFunction)(void (*)(void))python_top_k, METH_FASTCALL, NULL},
    {"kth", (PyCFunction)(void (*)(void))python_kth, METH_FASTCALL, NULL},
    {"filter_logits", (PyCFunction)(void (*)(void))python_filter_logits, METH_FASTCALL, NULL},
    {"describe_gpus", python_describe_gpus, METH_NOARGS, NULL},
    {"read_dlpack", python_read_dlpack, METH_O, NULL},
    {"to_dlpack", python_to_dlpack, METH_VARARGS, NULL},
    {"xla_handlers", python_xla_handlers, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lanesort._core", .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && add_constants(module) != 0) Py_CLEAR(module);
    return module;
}
