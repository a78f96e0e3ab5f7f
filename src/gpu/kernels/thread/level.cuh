// Reads the tables of a partition level.
#pragma once

#include "thread/basics.cuh"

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
