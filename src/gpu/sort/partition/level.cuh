// Reads and writes the tables of a partition level.
#pragma once

#include <string.h>

#include "gpu/device/keys.cuh"
#include "gpu/sort/partition/params.h"

DEVICE run_source contiguous_from(uint64_t start) { return {start, 0, 0, 0, 0, 0}; }

// The runs of a segment's digits from `first` up to `end`. Neighbouring digits' runs touch, so they count as
// one.
DEVICE run_source runs_of(const level_segment &segment, uint32_t first, uint32_t end) {
    return {segment.start,
            segment.first_entry + uint64_t{first} * segment.tiles,
            (end - first) * segment.tiles,
            segment.tiles,
            segment.tile_length,
            0};
}

// The same runs without those of the first `tiles` tiles, and without `skip` more items.
DEVICE run_source runs_from(run_source runs, uint32_t tiles, uint32_t skip) {
    runs.start += uint64_t{tiles} * runs.tile_length;
    runs.first_entry += tiles;
    runs.tiles -= tiles;
    runs.skip = skip;
    return runs;
}

// Whether all keys of the digit tie. Without a search, a digit's finite keys need not lie between its
// splitters.
DEVICE bool is_constant(const level_tables &level, const level_segment &segment, uint32_t digit,
                        const key_order &order) {
    const uint64_t *const splitter = level.splitters + segment.first_bucket + digit;
    const uint64_t greatest = order.width == 8 ? UINT64_MAX : UINT32_MAX;
    return (segment.depth || !is_finite(order, splitter[0])) &&
           splitter[0] == (digit + 1 < segment.digits ? splitter[1] - 1 : greatest);
}

// In vectors, since one block may list a heavy key's many tiles, and each store of a warp meets 32 sectors.
DEVICE void write_listed(bucket_tile *place, const bucket_tile &tile) {
    static_assert(sizeof tile % sizeof(uint4) == 0, "every tile of a list is aligned");
    uint4 vectors[sizeof tile / sizeof(uint4)];
    memcpy(vectors, &tile, sizeof tile);
    auto *target = reinterpret_cast<uint4 *>(place);
    UNROLL for (const uint4 &vector : vectors) *target++ = vector;
}
