// Partitions sorted runs into merges of one size.
#ifndef LANESORT_CUTS_H
#define LANESORT_CUTS_H

#include <stddef.h>

#include "key_order.h"

// `length` keys, in sorted runs of `run_length` of which the last may be shorter.
typedef struct sorted_runs {
    const key_order *order;
    const char *keys;
    uint64_t length, run_length, runs;
} sorted_runs;

// Fills `runs` + 1 rows of `runs` positions. Row m tells where each run's share of the first m * run_length
// keys of the stable order ends.
void find_cuts(const sorted_runs *sorted, uint64_t *cuts, size_t threads);

#endif
