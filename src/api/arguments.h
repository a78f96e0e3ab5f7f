// The checks that the operations' arguments have in common. None reads an array. Each `name` is the field's
// that a refusal blames.
#ifndef LANESORT_API_ARGUMENTS_H
#define LANESORT_API_ARGUMENTS_H

#include "core/array_shape.h"
#include "core/error.h"

#define REFUSE(...) fail(LANESORT_INVALID_ARGUMENT, __VA_ARGS__)

// a * b, or some value beyond LARGEST_REGION if it is that large.
uint64_t capped_product(uint64_t a, uint64_t b);

// Whether an array of this shape, with its gaps, could exist.
bool array_fits(array_shape shape, uint64_t width);

lanesort_status check_key_type(lanesort_type type, const char *name);

// The width of indices, offsets or lengths.
lanesort_status read_integer_type(uint32_t *width, lanesort_type type, const char *name);

// Refuses an index_type that cannot hold the positions in `length` elements.
lanesort_status check_index_range(uint32_t index_width, uint64_t length);

// Refuses a field that is set although `layout`, which names a layout, does not use it.
lanesort_status check_unused(bool is_set, const char *name, lanesort_layout layout);

// The dense shape that a call's layout, rows, length and inner describe. `last_layout` is the last that the
// operation takes.
lanesort_status read_shape(array_shape *shape, lanesort_layout layout, lanesort_layout last_layout,
                           uint64_t rows, uint64_t length, uint64_t inner, uint32_t key_width);

// Gives a dense shape the caller's stride between rows, if that is not 0.
lanesort_status read_row_stride(array_shape *shape, lanesort_layout layout, uint64_t given,
                                uint32_t key_width, const char *name);

// The width of the offsets of `segments` segments.
lanesort_status read_offsets(uint32_t *width, lanesort_type type, uint64_t segments, const void *offsets);

// Refuses offsets that decrease or leave the keys. Unlike the checks above, it reads them.
lanesort_status check_host_offsets(const void *offsets, uint32_t width, uint64_t segments, uint64_t length);

#endif
