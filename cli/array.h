// The dense array that every format is read into and written from.
#ifndef LANESORT_CLI_ARRAY_H
#define LANESORT_CLI_ARRAY_H

#include <lanesort.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The command's readers and writers assume a little-endian host."
#endif

enum { MAX_RANK = 64 };  // NumPy's limit

// The first three can share a column, which then has the last of its cells' forms.
typedef enum time_form { TIME_NONE, TIME_MONTH, TIME_DATE, TIME_LOCAL, TIME_ZONED, TIME_OF_DAY } time_form;

// What keys from text stand for, beyond numbers.
typedef struct meaning {
    time_form time;    // the keys count microseconds, since 1970 or since midnight,
    bool nanoseconds;  // or these
    uint64_t missing_count;
    uint64_t missing_key;  // comes last in the direction asked for, and equals no other key
    char missing_word[8];  // as the first missing cell has it
} meaning;

typedef struct array {
    lanesort_type type;
    int rank;
    uint64_t shape[MAX_RANK];
    bool fortran_order;
    bool big_endian_file;  // how a .npy file holds it; `data` is always in the host's order
    meaning means;
    void *data;  // owned, from malloc
} array;

// An array as it lies in memory, seen from one axis, in the simplest of the library's layouts that serves.
// The extents that this does not use are 0.
typedef struct axis_view {
    lanesort_layout layout;
    uint64_t rows, length, inner;
} axis_view;

static inline bool is_float(lanesort_type type) { return type >= LANESORT_FLOAT16; }
static inline bool is_signed(lanesort_type type) { return type <= LANESORT_INT64 && type % 2 == 0; }

static inline uint64_t largest_integer(lanesort_type type) {
    return type == LANESORT_BOOL ? 1
                                 : UINT64_MAX >> (64 - (8 << (type - LANESORT_INT8) / 2) + is_signed(type));
}

static inline lanesort_type narrowest_index_type(uint64_t count) {
    return count <= INT32_MAX ? LANESORT_INT32 : LANESORT_INT64;
}

// An element's bits, with the sign of an integer extended.
uint64_t array_get(const array *values, uint64_t position);

uint64_t array_count(const array *values);
size_t array_size(const array *values);  // in bytes

// Reallocates the pointer that lies at `pointer`, and reports a failure.
bool resize(void *pointer, size_t size);

// Gives new data to an array whose other fields are set.
bool array_allocate(array *values);

// Allocates indices or counts with the shape and the order of `model`. They are int64 unless `values` already
// has the type int32.
bool array_allocate_like(array *values, const array *model);

void array_free(array *values);

// A negative axis counts from the last. An array of rank 0 counts as one of shape (1,).
bool array_find_axis(const array *values, int given, int *axis);

axis_view array_view_axis(const array *values, int axis);

// Moves an axis to another place, keeping the order of the others, and leaves the array in C order.
bool array_move_axis(array *values, int source, int destination);

bool array_to_c_order(array *values);

// Makes the array one-dimensional, with its elements in C order.
bool array_flatten(array *values);

// Reverses the bytes of each element.
void array_swap_bytes(array *values);

#endif
