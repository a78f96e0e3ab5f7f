/* The dense array that every format is read into and written from. */
#ifndef LANESORT_CLI_ARRAY_H
#define LANESORT_CLI_ARRAY_H

#include <lanesort.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The command's readers and writers assume a little-endian host."
#endif

enum { MAX_RANK = 64 }; /* NumPy's limit */

typedef struct array {
    lanesort_type type;
    int rank;
    uint64_t shape[MAX_RANK];
    bool fortran_order;
    bool big_endian_file; /* how a .npy file holds it; `data` is always in the host's order */
    void *data;           /* owned, from malloc */
} array;

/* An array as it lies in memory, seen from one axis, in the simplest of the library's layouts that serves.
 * The extents that this does not use are 0. */
typedef struct axis_view {
    lanesort_layout layout;
    uint64_t rows, length, inner;
} axis_view;

uint64_t array_count(const array *values);
size_t array_size(const array *values); /* in bytes */

/* Like realloc, but reports a failure and never asks for zero bytes. */
void *reallocate(void *block, size_t size);

/* Gives new data to an array whose other fields are set. */
bool array_allocate(array *values);

/* Allocates an array with the shape and the order of `model`. */
bool array_allocate_like(array *values, const array *model, lanesort_type type);

void array_free(array *values);

/* A negative axis counts from the last. An array of rank 0 counts as one of shape (1,). */
bool array_find_axis(const array *values, int given, int *axis);

axis_view array_view_axis(const array *values, int axis);

/* Moves an axis to another place, keeping the order of the others, and leaves the array in C order. */
bool array_move_axis(array *values, int source, int destination);

bool array_to_c_order(array *values);

/* Makes the array one-dimensional, with its elements in C order. */
bool array_flatten(array *values);

/* Reverses the bytes of each element. */
void array_swap_bytes(array *values);

#endif
