// A row that is longer than a chunk is first sorted chunk by chunk, into runs. The runs are then cut into
// merges of one size, each of which holds the elements of one stretch of the output.
//
// An array's runs lie in its output where they can, since new pages cost as much as a copy. But merge m
// overwrites stretch m of that output while merge m + 2 is being read. So the runs are interleaved in slices,
// which puts the elements roughly in the order in which the merges need them. Elements that would be
// overwritten before their turn are late, and move to spare memory first.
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

// Fills a table of `runs` + 1 lines with `runs` counts each. Line m tells how many of the first m *
// run_length keys of the stable order come from each run.
void find_cuts(const run_layout *layout, const key_order *order, const char *keys, uint64_t *cuts,
               size_t threads);

// Copies the late elements to spare memory. It must precede the first merge.
void move_late_elements(const run_layout *layout, const uint64_t *cuts, run_storage storage, size_t threads);

// Copies elements [first, first + count) of a merge, which lists its share of each run in turn.
void gather_merge(const run_layout *layout, const uint64_t *cuts, run_storage storage, uint64_t merge,
                  uint64_t first, uint64_t count, char *buffer);

#endif
