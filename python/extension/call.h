// What every operation shares: reading arrays, choosing the device and stream, scratch, and errors.
#pragma once

#include "lanesort.h"
#include "view.h"

// Every operation's arguments start with these. lanesort/_core.pyi describes them.
enum { ARG_READER, ARG_SCRATCH, ARG_PLACE, ARG_THREADS, ARG_KEYS, COMMON_ARGS };

typedef struct python_call {
    PyObject *const *args;
    array_reader reader;
    array_view keys;
    lanesort_exec exec;
} python_call;

// An operation of the library and its workspace query, over its own arguments struct.
typedef struct operation {
    lanesort_status (*measure)(const void *args, const lanesort_exec *exec, size_t *size_out);
    lanesort_status (*run)(const void *args, const lanesort_exec *exec);
} operation;

// Defines `name`, the operation of the library's function lanesort_`name`.
#define DEFINE_OPERATION(name)                                                                             \
    static lanesort_status measure_##name(const void *args, const lanesort_exec *exec, size_t *size_out) { \
        return lanesort_##name##_workspace_size(args, exec, size_out);                                     \
    }                                                                                                      \
    static lanesort_status run_##name(const void *args, const lanesort_exec *exec) {                       \
        return lanesort_##name(args, exec);                                                                \
    }                                                                                                      \
    static const operation name = {measure_##name, run_##name}

bool call_open(python_call *call, PyObject *const *args, Py_ssize_t count, Py_ssize_t expected_count);

// Reads a further array, which must lie where the keys do.
bool call_read(const python_call *call, array_view *view, PyObject *array, const char *name);

// Finds where a count goes: `word` is an array, an address or None.
bool call_read_word(const python_call *call, PyObject *word, void **address_out);

// The same for the GPU's verdict on the input.
bool call_read_status(const python_call *call, PyObject *word, uint32_t **status_out);

// Takes the workspace from the framework and runs the operation without the GIL.
bool call_run(python_call *call, const operation *op, const void *args);

bool read_integer(long *value, PyObject *object);
