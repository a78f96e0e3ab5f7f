// The shared memory of a block that helps to narrow a range of entries down to one.
//
// As in top-k, an entry is a key's ordered bits above its position in the row. So a row's entries all differ,
// and a bound can fall between equal keys.
#pragma once

#include "gpu/device/types.h"

enum {
    STREAM_TILE_SIZE = 64,       // bytes of keys that a thread takes from a tile, all in flight together
    NARROW_BINS_SIZE = 32,       // bytes of bins for each thread
    NARROW_KEPT_PER_THREAD = 2,  // entries; once the range holds so few, later rounds take only those
    NARROW_NOTES_SIZE = 32,      // bytes for NarrowNotes
    NARROW_CENSUS_SIZE = 144,    // and for a Census
    NARROW_CALLER_SIZE = 96,     // and for what else a kernel tells its whole block
    NARROW_MOST_BLOCKS = 16,     // of a cluster
};

typedef struct narrow_shared {
    uint32_t scan_storage, notes;
    uint32_t census, caller, bins, thread_sums, warp_sums;
    uint32_t kept, few;  // lists of entries; the second has room for one a thread
    uint32_t stash;      // the first keys of a share, in whole tiles
    uint32_t zones;      // only for the sieve of many brackets
} narrow_shared;
