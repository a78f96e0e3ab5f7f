// The parameters of parts.cu.
#ifndef LANESORT_GPU_TOP_K_PARTS_PARAMS_H
#define LANESORT_GPU_TOP_K_PARTS_PARAMS_H

#include "gpu/top_k/tiles/params.h"

enum {
    TOP_K_PART_BINS = 4,         // for each thread
    TOP_K_PART_NOTES_SIZE = 24,  // bytes of shared memory for BinNotes
};

typedef struct top_k_part_params {
    top_k_arrays arrays;
    uint32_t parts;          // of a row
    uint32_t round, rounds;  // the launch after the last round writes the outputs
    counter64 *totals;       // for each row and round, its bins; zeroed beforehand
    uint32_t *starts;  // for each part, its keys before each bin of the latest round, and through the last
    char *leasts;      // for each row, the ordered bits of Leasts; NULL for segments
    struct {
        top_k_tile_shared tile;
        uint32_t bins, notes;
    } shared;
} top_k_part_params;

#endif
