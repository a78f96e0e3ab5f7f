// The shared memory of a block that narrows a range of entries down to one.
//
// As in top-k, an entry is a key's ordered bits above its position in the row. So a row's entries all differ,
// and ties need no code of their own.
#pragma once

#include "gpu/device/types.h"

enum {
    NARROW_BINS_PER_THREAD = 4,
    NARROW_KEPT_PER_THREAD = 2,  // entries; once the range holds so few, later rounds read only those
    NARROW_NOTES_SIZE = 32,      // bytes for NarrowNotes
    STREAM_TILE_SIZE = 64,       // bytes that a thread loads from a tile, all in flight together
};

typedef struct narrow_shared {
    uint32_t scan_storage, notes, bins, kept, samples;
} narrow_shared;
