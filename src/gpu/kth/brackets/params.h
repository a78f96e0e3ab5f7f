// The parameters of search.cu, sieve.cu and zones.cu.
#pragma once

#include "gpu/kth/entries/params.h"
#include "gpu/kth/rows/params.h"

enum {
    BRACKET_LEVELS = 5,
    ZONES = 32,               // more than the ends of a row's brackets
    ZONES_SIZE = 40 * ZONES,  // bytes of shared memory
};

// Atomics on one cache line take turns, so each bracket has its own.
typedef struct bracket_counts {
    counter64 both;  // the entries before the bracket << 32 | those within it
    char unused[120];
} bracket_counts;

// One level has a bracket and a list for each place of each row. The first level reads the rows, and each
// later one reads the lists of the level before.
typedef struct bracket_level {
    void *ends;  // two entries: a list receives those from the first up to, but without, the second
    bracket_counts *counts;
    void *lists;
    uint32_t capacity;  // of a list
} bracket_level;

typedef struct row_nans {
    uint32_t count, first_position;
} row_nans;

typedef struct brackets_params {
    kth_rows rows;
    bracket_level levels[BRACKET_LEVELS];
    row_nans *nans;            // counted by the first level
    uint32_t level;            // the launch's; the search for outputs follows the last
    uint32_t tiles;            // of the longest source
    uint32_t tasks;            // for the blocks: tiles, or searches
    uint32_t tiles_per_block;  // in zones.cu
    uint32_t slack;    // one less than a power of two; ends move outwards to positions that lack these bits
    uint32_t stashed;  // keys of each share
    float sigmas;
    narrow_shared shared;
} brackets_params;
