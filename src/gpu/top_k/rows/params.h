// What every method of lanesort_top_k knows of the call. To them a segment is a row like any other.
#ifndef LANESORT_GPU_TOP_K_ROWS_PARAMS_H
#define LANESORT_GPU_TOP_K_ROWS_PARAMS_H

#include "gpu/device/types.h"

// Element i of row r * inner + j lies at r * stride + i * inner + j.
typedef struct row_layout {
    uint64_t stride, inner;
} row_layout;

typedef struct top_k_arrays {
    key_order order;
    uint64_t rows, length, k;  // with offsets, `length` is that of all keys
    row_layout in, out;
    const char *keys;
    char *keys_out, *indices_out;
    const char *lengths, *offsets;  // at most one of them
    uint32_t index_width, length_width;
    uint64_t fill;      // the key that pads the outputs
    uint64_t last_key;  // a key that none follows
    bool unsorted;
} top_k_arrays;

#endif
