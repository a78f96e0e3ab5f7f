// Reads and writes the tables of a partition level.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/gather/buckets.cuh"
#include "gpu/sort/partition/params.h"

DEVICE run_source contiguous_from(uint64_t start) { return {start, 0, 0, 0, 0, 0, 0}; }

DEVICE passed_segment as_passed(const level_segment &segment) {
    return {segment.row,
            segment.start,
            segment.first_entry,
            segment.length,
            segment.tiles,
            segment.tile_length,
            0};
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
