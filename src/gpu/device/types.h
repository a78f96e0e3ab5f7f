// The types and constants that the plans and kernels of every operation share.
//
// Each method has a params.h with the structs that its kernels take by value. Host and device code both
// include those files. In them, the members of a `shared` struct are byte offsets into the block's shared
// memory, which the plan lays out. A `wanted` word is how the device picks a method: a kernel that finds 0
// there returns at once, and NULL stands for a word that is set.
#ifndef LANESORT_GPU_DEVICE_TYPES_H
#define LANESORT_GPU_DEVICE_TYPES_H

#include <stdbool.h>
#include <stdint.h>
#include "core/key_order.h"
#include "core/shared_function.h"

typedef unsigned long long counter64;  // the type that CUDA's 64-bit atomics take

enum {
    WARP_THREADS = 32,
    ITEMS_PER_THREAD = 16,
    MAX_DIGITS = 256,            // a digit has 8 bits
    SCAN_STORAGE_SIZE = 48 * 32  // bytes of shared memory through which warps combine their results
};

// One array of a sort. The segment of `length` items at `start` in row `row` begins at
//     base + row * row_stride + start * start_width + length * lead.
// Usually start_width is width and lead is 0. They differ where a segment's part of an int64 output serves as
// scratch for two 4-byte columns, one behind the other.
typedef struct column {
    char *base;  // NULL: there is no such array
    uint64_t row_stride;
    uint32_t width;
    uint16_t start_width, lead;
} column;

// An item is a key and at most one value: its index, or its payload. A source without a values column
// stands for indices that are still to be made.
typedef struct item_columns {
    column keys, values;
} item_columns;

// For items that are copied in the order they have. `indices` receives their positions.
typedef struct copy_columns {
    item_columns source, target;
    column indices;
} copy_columns;

typedef struct span {
    uint64_t row, start, length;
    uint64_t first_tile;  // the tiles of all earlier spans of the list
} span;

// A list of long segments. One atomic adds a span and its tiles, so first_tile rises along the list.
typedef struct span_list {
    span *spans;
    counter64 *size;  // spans << SPAN_COUNT_SHIFT | tiles
    uint32_t tile_length;
} span_list;

enum { SPAN_COUNT_SHIFT = 34 };

// Where the blocks of a kernel with several phases stand; see phases.cuh.
typedef struct phase_progress {
    counter64 tickets;  // handed out
    counter64 done;     // finished, with their writes visible
} phase_progress;

#endif
