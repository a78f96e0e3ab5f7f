// Rows that compare column by column, from the first. Host and device code both include this file.
#ifndef LANESORT_CORE_KEY_ROWS_H
#define LANESORT_CORE_KEY_ROWS_H

#include <stdbool.h>

#include "core/key_order.h"
#include "core/shared_function.h"

typedef struct key_column {
    key_order order;
    const char *keys;
    uint64_t stride;  // in bytes
} key_column;

// The columns are listed, or else they are a matrix: each lies one key behind the one before.
typedef struct key_rows {
    uint64_t count, columns;
    const key_column *listed;
    key_column first;
} key_rows;

SHARED_FUNCTION key_column key_column_at(const key_rows *rows, uint64_t index) {
    if (rows->listed) return rows->listed[index];
    key_column found = rows->first;
    found.keys += index * found.order.width;
    return found;
}

// Whether the rows are single keys without gaps, which a plain sort takes as they lie.
static inline bool is_dense_array(const key_rows *rows) {
    return rows->columns == 1 && rows->first.stride == rows->first.order.width;
}

#endif
