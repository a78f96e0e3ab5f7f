// The parameters of the sort by comparing all keys. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_COMPARE_PARAMS_H
#define LANESORT_GPU_SORT_COMPARE_PARAMS_H

#include "gpu/device/types.h"

// A block finds the ranks of 32 keys of one row, by comparing them with all of the row's.
typedef struct compare_params {
    key_order order;
    item_columns source, target;
    column indices;
    uint32_t length, row_blocks;
    uint32_t kept;  // only this many items of each sorted row are written
    const uint32_t *wanted;
    struct {
        uint32_t ordered_keys, places;
    } shared;
} compare_params;

enum { LANE_ROW_THREADS = 256, LANE_ROW_ITEMS = 8 };

// A warp holds `warp_rows` whole rows at a time, a key a lane, and does so LANE_ROW_ITEMS times at once.
typedef struct lane_rows_params {
    key_order order;
    item_columns source, target;
    column indices;
    uint64_t rows;
    uint32_t length, warp_rows;
    const uint32_t *wanted;
} lane_rows_params;

#endif
