// What every method of lanesort_top_k knows of the call.
//
// An entry is one integer: a key's ordered bits in the high half, and its position in the row in the low
// half. So a row's entries all differ, and its top k are its k least entries. In a kernel's name, 32 or 64 is
// the width of each half.
#ifndef LANESORT_GPU_TOP_K_ROWS_PARAMS_H
#define LANESORT_GPU_TOP_K_ROWS_PARAMS_H

#include "gpu/device/types.h"

// Element i of row r * inner + j lies at r * stride + i * inner + j.
typedef struct row_layout {
    uint64_t stride, inner;
} row_layout;

typedef struct top_k_arrays {
    key_order order;
    uint64_t rows, length, k;
    row_layout in, out;  // only the networks accept in.inner > 1
    const char *keys;
    char *keys_out, *indices_out;
    const char *lengths;
    uint32_t index_width, length_width;
} top_k_arrays;

#endif
