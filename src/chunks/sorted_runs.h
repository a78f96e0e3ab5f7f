// The sorted runs of a row that is longer than a chunk, and their partition into merges of one size.
//
// An array's runs lie in its output where they can, since new pages cost as much as a copy. Merge m writes
// stretch m of that output while merge m + 2 is read. So the runs are interleaved in slices, which puts the
// elements roughly in the order in which merges need them. Those that are needed too late move to spare
// memory.
#ifndef LANESORT_CHUNKS_SORTED_RUNS_H
#define LANESORT_CHUNKS_SORTED_RUNS_H

#include <stddef.h>

#include "core/key_order.h"

// Element i lies at start + i / length * stride + i % length.
typedef struct stripes {
    uint64_t start, length, stride;
} stripes;

// The last run may be shorter, and lies in one piece behind the others. There are as many merges as runs.
typedef struct run_layout {
    uint64_t length, runs, run_length;
    uint64_t slice_length;  // divides run_length
} run_layout;

// One array's runs. If `home` is `spare`, nothing overwrites them.
typedef struct run_storage {
    char *home, *spare;
    size_t width;
} run_storage;

// `length` is above `capacity`.
run_layout run_layout_for(uint64_t length, uint64_t capacity);

stripes stripes_of_run(const run_layout *layout, uint64_t run);

// Fills `runs` + 1 lines of `runs` counts. Line m tells each run's share of the first m * run_length keys of
// the stable order.
void find_cuts(const run_layout *layout, const key_order *order, const char *keys, uint64_t *cuts,
               size_t threads);

// Comes before the first merge is written.
void move_late_elements(const run_layout *layout, const uint64_t *cuts, run_storage storage, size_t threads);

// Copies elements [first, first + count) of a merge, which lists its share of each run in turn.
void gather_merge(const run_layout *layout, const uint64_t *cuts, run_storage storage, uint64_t merge,
                  uint64_t first, uint64_t count, char *buffer);

#endif
