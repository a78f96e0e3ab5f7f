// A mark is a bit that is set where an element starts a group of equal neighbours.
#ifndef LANESORT_GPU_MARKS_PARAMS_H
#define LANESORT_GPU_MARKS_PARAMS_H

#include "gpu/marks/stretches.h"

enum {
    MARKS_PER_THREAD = 16,  // in a tile; with the count of marks before them they fill 32 bits
    OWN_KEYS_SIZE = 64,     // the most bytes of keys that a thread compares at once
};

typedef struct mark_sum {
    counter64 count, last;  // of a stretch: its marks, and the place of the last one or 0
} mark_sum;

// A bit for each place where a group starts, and a final one at the array's length, where the last group
// ends.
typedef struct mark_table {
    stretch_cut cut;
    uint32_t *bits;
    mark_sum *sums;
} mark_table;

typedef struct mark_keys_params {
    const uint32_t *wanted;
    mark_table marks;
    key_order order;
    const void *keys;  // NULL: all are equal
    bool nans_apart;
} mark_keys_params;

typedef struct mark_keys_shared {
    scan_array count_scan, last_scan;
} mark_keys_shared;

// The shared memory of a kernel that walks marked tiles starts with this. MarkedTile::thread_marks follows,
// and then the kernel's own arrays.
typedef struct marked_tile_shared {
    scan_array stretch_scan, tile_scan;
    scan_array spare_scan;  // for count_groups, and for the kernel's own sums
} marked_tile_shared;

#endif
