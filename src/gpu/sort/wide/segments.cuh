// Where the wide level's segments lie: they are the rows, or the ragged segments of a list.
#pragma once

#include "gpu/device/spans.cuh"
#include "gpu/sort/wide/params.h"

struct WideSegment {
    uint32_t number;  // its place in the level's tables
    uint32_t row, start, length;
    uint32_t first_tile, tiles;
};

DEVICE WideSegment row_segment(const wide_level &level, uint32_t row) {
    return {row, row, 0, level.length, row * level.tiles, level.tiles};
}

// Beyond the list, it has no items. The whole warp calls this.
DEVICE WideSegment segment_at(const wide_level &level, uint32_t number) {
    if (!level.ragged.spans) return row_segment(level, number);
    if (number >= span_count(level.ragged)) return {};
    const span &listed = level.ragged.spans[number];
    const auto read = [](uint64_t member) { return uniform(static_cast<uint32_t>(member)); };
    return {number,
            0,
            read(listed.start),
            read(listed.length),
            read(listed.first_tile),
            divide_up(read(listed.length), level.tile_length)};
}

DEVICE wide_tile tile_of(const wide_level &level, const WideSegment &segment, uint32_t number) {
    const uint32_t offset = number * level.tile_length;
    return {segment.first_tile + number,
            segment.number,
            number,
            segment.tiles,
            segment.row,
            segment.start + offset,
            lesser(level.tile_length, segment.length - offset),
            false};
}

DEVICE uint32_t *starts_of(const wide_level &level, uint32_t segment) {
    return level.starts + size_t{segment} * (level.most_digits + 1);
}
