// The module lanesort._core. It keeps no state.
#include <Python.h>

#include "lanesort.h"
#include "operations.h"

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
        {"NANS_APART", FLAG_NANS_APART},
        {"UNPADDED", FLAG_UNPADDED},
        {"CONSECUTIVE", LANESORT_GROUPING_CONSECUTIVE << GROUPING_SHIFT},
        {"NUMBERED", LANESORT_GROUPING_NUMBERED << GROUPING_SHIFT},
        {"HAS_CUDA", HAS_CUDA},
    };
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        if (PyModule_AddIntConstant(module, integers[i].name, integers[i].value) != 0) return -1;
    }
    if (PyModule_AddStringConstant(module, "VERSION", lanesort_version()) != 0) return -1;
    return add_key_types(module);
}

static PyMethodDef methods[] = {
    {"sort", (PyCFunction)(void (*)(void))python_sort, METH_FASTCALL, NULL},
    {"lexsort", (PyCFunction)(void (*)(void))python_lexsort, METH_FASTCALL, NULL},
    {"unique", (PyCFunction)(void (*)(void))python_unique, METH_FASTCALL, NULL},
    {"top_k", (PyCFunction)(void (*)(void))python_top_k, METH_FASTCALL, NULL},
    {"anew", (PyCFunction)(void (*)(void))python_anew, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "lanesort._core", .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && add_constants(module) != 0) Py_CLEAR(module);
    return module;
}
