// The parameters of the sort by slices. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_SLICES_PARAMS_H
#define LANESORT_GPU_SORT_SLICES_PARAMS_H

#include "gpu/sort/tile/params.h"

enum {
    MAX_ROW_TILES = 256,  // a slice's block has two threads for each
    CUT_WARPS = 2 * MAX_ROW_TILES / WARP_THREADS,
    CUT_BINS = 256,
    BLOCK_RADIX_THREADS = 512,  // more warps would have more counters to scan in every pass
    SLOT_GROUP = 128,           // a BlockRadixSort is padded to a multiple of this
};

// What a block needs while it searches for its cuts. Index 0 is for the slice's start, and 1 for its end.
typedef struct cut_storage {
    uint32_t bins[2][CUT_BINS];
    uint32_t below[2];  // how many keys lie below the bins
    // For each warp: the bounds of its probes, and its lists' keys below the last window and in it.
    uint64_t bounds[CUT_WARPS][2];
    uint32_t lower[CUT_WARPS], ties[CUT_WARPS];
} cut_storage;

// What it keeps while it sorts: where the slice starts and ends in each tile, and the same for the piece of
// it that is on chip.
typedef struct cut_table {
    uint16_t slice[2][MAX_ROW_TILES], piece[2][MAX_ROW_TILES];
    uint32_t of_warp[CUT_WARPS];   // the sum of its positions in `slice`
    uint32_t start, length, done;  // of the slice within its row; how much of it earlier pieces took
} cut_table;

// The first launch sorts the tiles of each row, and the second its slices.
typedef struct slice_params {
    tile_params tile;  // a BlockRadixSort has two sets of words in `packed`, and its counters in `bins`
    uint32_t length, tiles, tile_length;
    uint32_t slices, capacity;
    // The ordered bits of 2^sample_bits keys of each sorted tile. A row holds the first sample of every tile,
    // then the second, so that threads which search neighbouring tiles use different banks.
    void *samples;
    uint32_t sample_bits;
    uint32_t tolerance;  // a cut may lie this many samples early; at most the samples of a slice
    const uint32_t *wanted;
    struct {
        uint32_t samples, cutting;  // lie over the sort's arrays
        uint32_t table;
    } shared;
} slice_params;

#endif
