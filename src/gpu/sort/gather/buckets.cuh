// Describes buckets and their tiles, for the blocks that will gather them.
#pragma once

#include <string.h>

#include "gpu/device/thread.cuh"
#include "gpu/sort/gather/params.h"

// The runs of a segment's digits from `first` up to `end`. Neighbouring digits' runs touch, so they count as
// one.
DEVICE run_source runs_of(const passed_segment &segment, uint32_t first, uint32_t end) {
    const uint32_t entry = run_entry(first, segment.tiles, segment.group_bits);
    return {segment.start,
            segment.first_entry + entry,
            run_entry(end, segment.tiles, segment.group_bits) - entry,
            segment.tiles,
            static_cast<uint16_t>(segment.tile_length),
            static_cast<uint16_t>(segment.group_bits),
            0};
}

// The same runs without those of the first `tiles` tiles, and without `skip` more items.
DEVICE run_source runs_from(run_source runs, uint32_t tiles, uint32_t skip) {
    runs.start += uint64_t{tiles} * runs.tile_length;
    runs.first_entry += tiles << runs.group_bits;
    runs.tiles -= tiles;
    runs.skip = skip;
    return runs;
}

// Stores a tile's description in whole vectors. One block may list the many tiles of a heavy key, and each
// store of a warp touches 32 sectors.
DEVICE void write_listed(bucket_tile *place, const bucket_tile &tile) {
    static_assert(sizeof tile % sizeof(uint4) == 0, "every tile of a list is aligned");
    uint4 vectors[sizeof tile / sizeof(uint4)];
    memcpy(vectors, &tile, sizeof tile);
    auto *target = reinterpret_cast<uint4 *>(place);
    UNROLL for (const uint4 &vector : vectors) *target++ = vector;
}
