// The parameters of the merge by slices. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_SLICES_PARAMS_H
#define LANESORT_GPU_SORT_SLICES_PARAMS_H

#include "gpu/sort/gather/params.h"
#include "gpu/sort/tile/params.h"

enum { SLICE_WINDOW_SIZE = 32 };  // bytes of shared memory for a Slicer::Window

// The shared memory of NarrowTiles. Both arrays have an entry for each value that a key can have.
typedef struct ring_storage {
    uint32_t elsewhere[KEY_RING];  // how many such keys the other tiles hold
    uint32_t shifts[KEY_RING];     // how many the earlier tiles hold; later, how far such a key moves
    uint32_t scan_storage[SCAN_STORAGE_SIZE / sizeof(uint32_t)];
} ring_storage;

// Cuts each row of sorted tiles into `slices`, about `step` samples apart. A cut may lie `tolerance` samples
// early.
typedef struct slice_params {
    rows_params sorted;  // its source is the sorted tiles
    uint32_t slices, step, tolerance;
    struct {
        uint32_t samples, bins, windows, ring, scan_storage, cuts;
    } shared;
} slice_params;

#endif
