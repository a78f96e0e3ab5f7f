// The parameters of numbered.cu and sorted.cu, and the shared memory of the first.
#ifndef LANESORT_GPU_UNIQUE_NUMBERED_PARAMS_H
#define LANESORT_GPU_UNIQUE_NUMBERED_PARAMS_H

#include "core/unique_job.h"
#include "gpu/marks/stretches.h"

typedef struct numbers_params {
    unique_job job;
    stretch_cut cut;
    uint32_t *histograms;  // for each stretch, the count of each group

    // For sorted.cu. The keys are copied to `clamped`, with `stray` in place of those out of range.
    column clamped, indices;
    uint64_t stray;
    uint32_t rounds;  // of search_numbers; fewer than a warp has lanes
} numbers_params;

// The shared memory of place_numbers starts with this. The arrays of its NumberPlacer follow.
typedef struct placer_shared {
    scan_array scan;
} placer_shared;

#endif
