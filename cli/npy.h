// The header of NumPy's .npy format: a magic string, a version, a length, and a Python dictionary literal
// that gives the type, the order and the shape. The elements follow it.
#ifndef LANESORT_CLI_NPY_H
#define LANESORT_CLI_NPY_H

#include "array.h"

enum {
    NPY_PREAMBLE_SIZE = 12,   // enough to learn the header's size, in every version
    NPY_WRITTEN_SIZE = 2048,  // enough for a header of MAX_RANK dimensions
};

bool npy_has_magic(const char *bytes, size_t size);

// The size of the whole header, from the start of the file. `name` is for messages.
bool npy_header_size(const char *name, const char *bytes, size_t size, size_t *header_size);

// Fills in all of `values` but its data. On success array_size cannot overflow.
bool npy_parse_header(const char *name, const char *bytes, size_t size, array *values);

// Writes a version 1 header and returns its size, or 0 if NumPy has no such type.
size_t npy_format_header(const array *values, char header[NPY_WRITTEN_SIZE]);

#endif
