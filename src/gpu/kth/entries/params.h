// The shared memory of a block that narrows a range of entries down to one.
//
// As in top-k, an entry is a key's ordered bits above its position in the row. So a row's entries all differ,
// and ties need no code of their own.
#pragma once

#include "gpu/device/types.h"

enum {
    STREAM_TILE_SIZE = 64,  // bytes of keys that a thread takes from a tile, all in flight together
    NARROW_BINS_PER_THREAD = 8,
    NARROW_KEPT_PER_THREAD = 4,  // entries; once the range holds so few, later rounds take only those
    NARROW_NOTES_SIZE = 32,      // bytes for NarrowNotes
};

typedef struct narrow_shared {
    uint32_t scan_storage, notes, bins, kept;
} narrow_shared;
