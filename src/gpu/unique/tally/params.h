// The parameters and the shared memory of count.cu and tally.cu.
#ifndef LANESORT_GPU_UNIQUE_TALLY_PARAMS_H
#define LANESORT_GPU_UNIQUE_TALLY_PARAMS_H

#include "core/unique_job.h"
#include "gpu/marks/stretches.h"

// A key's cell is its ordered bits minus `base`. The table is a ring in which cell c has entry (c & mask). So
// it can be filled before the range is known, and is valid if the cells turn out to span no more than its
// entries.
typedef struct tally_state {
    uint32_t out_of_range;        // some key does not fit; this is the `wanted` word of the fallback sort
    uint32_t inverted_low, high;  // the cells in use; inverted, so that zeroed memory is an empty range
    uint64_t base;
} tally_state;

typedef struct tally_sum {
    uint64_t groups, keys;
} tally_sum;

typedef struct tally_params {
    unique_job job;
    uint32_t entries, mask;
    uint32_t slots;         // of a block's counters, without the late ones
    uint32_t most_windows;  // of that many cells, that the blocks may share out
    uint32_t cache_bits, stretches;
    tally_state *state;
    counter64 *counts;           // NULL: numbered keys are only checked
    counter64 *inverted_firsts;  // each entry's first position, inverted likewise; or NULL
    uint32_t *groups;            // each entry's group; NULL for numbered keys, and without an inverse
    tally_sum *sums;             // of each stretch of the cells
} tally_params;

// The shared memory of tally_keys starts with this. The arrays of its counters follow.
typedef struct tally_keys_shared {
    scan_array sample_scan, bounds_scan;
} tally_keys_shared;

enum { LATE_CACHE_BITS = 7, LATE_SLOTS = 1 << LATE_CACHE_BITS };

typedef struct tally_sums_shared {
    scan_array groups_scan, keys_scan;
} tally_sums_shared;

#endif
