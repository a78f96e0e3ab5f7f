// Walks a table of marks tile by tile, and numbers the runs that they start. It takes the first
// MARKED_TILE_OFFSET bytes of shared memory and a word a thread after them.
#pragma once

#include "gpu/device/wide_sum.cuh"
#include "gpu/unique/params.h"

static_assert(MARKS_PER_THREAD == 16, "a thread's marks and the count before them share a word");

DEVICE uint32_t marked_tile_length() { return blockDim.x * MARKS_PER_THREAD; }

// Where a kernel's own shared memory starts.
template <class T>
DEVICE T *after_marked_tile() {
    return shared_at<T>(MARKED_TILE_OFFSET + blockDim.x * sizeof(uint32_t));
}

struct MarkedTile {
    uint64_t start;
    uint64_t before;  // marks in earlier tiles
    uint32_t marks;   // in this one
    uint32_t length;  // its elements, which leave out the place of the final mark

    // For each thread's blocked slots: the tile's marks before them << 16 | their own.
    static DEVICE uint32_t *words() { return shared_at<uint32_t>(MARKED_TILE_OFFSET); }

    DEVICE bool is_last() const { return length < marked_tile_length(); }

    DEVICE uint64_t group_at(uint32_t slot) const {
        const uint32_t word = words()[slot / MARKS_PER_THREAD];
        return before - 1 + (word >> 16) + __popc(word & ((2u << slot % MARKS_PER_THREAD) - 1));
    }
};

DEVICE uint64_t marks_before(const mark_table &table, uint32_t stretch, uint32_t *scan_storage) {
    uint64_t count = 0;
    for (uint32_t i = threadIdx.x; i < stretch; i += blockDim.x) count += table.sums[i].count;
    return wide_block_sum(count, scan_storage).total;
}

// Once a kernel, before all else that uses the exchanges.
DEVICE uint64_t count_groups(const mark_table &table) {
    return marks_before(table, table.cut.stretches, scan_storage_at(2)) - 1;
}

// Calls body(tile) for each tile of the stretch, with a barrier before and after.
template <class Body>
DEVICE void for_marked_tiles(const mark_table &table, uint32_t stretch, Body body) {
    const stretch_cut &cut = table.cut;
    const auto own_marks = [&](uint64_t start) -> uint32_t {
        const uint64_t first = start + threadIdx.x * MARKS_PER_THREAD;
        return first <= cut.length ? table.bits[first / 32] >> first % 32 & 0xffff : 0;
    };
    MarkedTile tile{stretch * cut.stretch_length, 0, 0, 0};
    const uint64_t end = lesser(tile.start + cut.stretch_length, cut.length + 1);
    uint32_t own = own_marks(tile.start);
    tile.before = marks_before(table, stretch, scan_storage_at(0));
    for (; tile.start < end; tile.start += marked_tile_length(), tile.before += tile.marks) {
        const BlockSum sum = block_sum(__popc(own), scan_storage_at(1));
        MarkedTile::words()[threadIdx.x] = sum.before << 16 | own;
        own = own_marks(tile.start + marked_tile_length());
        tile.marks = sum.total;
        tile.length = static_cast<uint32_t>(lesser<uint64_t>(marked_tile_length(), cut.length - tile.start));
        __syncthreads();
        body(tile);
        __syncthreads();
    }
}
