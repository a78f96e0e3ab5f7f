// Lists of long segments.
#pragma once

#include "gpu/device/thread.cuh"

constexpr uint64_t SPAN_TILES_MASK = (uint64_t{1} << SPAN_COUNT_SHIFT) - 1;

DEVICE uint64_t span_count(const span_list &list) { return *list.size >> SPAN_COUNT_SHIFT; }

DEVICE uint64_t tile_count(const span_list &list) { return *list.size & SPAN_TILES_MASK; }

DEVICE void append_span(const span_list &list, uint64_t row, uint64_t start, uint64_t length) {
    const uint64_t tiles = divide_up<uint64_t>(length, list.tile_length);
    const uint64_t before = atomicAdd(list.size, counter64{1} << SPAN_COUNT_SHIFT | tiles);
    list.spans[before >> SPAN_COUNT_SHIFT] = {row, start, length, before & SPAN_TILES_MASK};
}
