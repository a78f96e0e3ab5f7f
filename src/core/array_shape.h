// Where the elements of a caller's array lie.
#ifndef LANESORT_CORE_ARRAY_SHAPE_H
#define LANESORT_CORE_ARRAY_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

// Element i of column j in row r lies at r * stride + i * inner + j. One array is one row with inner 1.
typedef struct array_shape {
    uint64_t rows, length, inner;
    uint64_t stride;  // length * inner unless the rows have gaps
} array_shape;

static inline array_shape flat_shape(uint64_t length) { return (array_shape){1, length, 1, length}; }

static inline bool has_elements(array_shape shape) { return shape.rows && shape.length && shape.inner; }

static inline uint64_t element_count(array_shape shape) { return shape.rows * shape.length * shape.inner; }

// Element `i` of an array of int32 or int64.
static inline int64_t integer_at(const void *array, uint32_t width, uint64_t i) {
    return width == 4 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

#endif
