// Walks a table of marks tile by tile, and numbers the groups that the marks start.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/marks/params.h"

static_assert(MARKS_PER_THREAD == 16, "a thread's marks and the count before them share 32 bits");
static_assert(sizeof(marked_tile_shared) % 16 == 0, "the arrays that follow it must be aligned");

DEVICE uint32_t marked_tile_length() { return blockDim.x * MARKS_PER_THREAD; }

DEVICE marked_tile_shared &marked_tile_scans() { return *shared_at<marked_tile_shared>(0); }

struct MarkedTile {
    uint64_t start;
    uint64_t before;  // marks in earlier tiles
    uint32_t marks;   // in this one
    uint32_t length;  // its elements; the last tile also holds the final mark, just beyond them

    // An entry a thread. The low half has the marks of its 16 consecutive slots, and the high half counts the
    // tile's marks before those.
    static DEVICE uint32_t *thread_marks() { return shared_at<uint32_t>(sizeof(marked_tile_shared)); }

    DEVICE bool is_last() const { return length < marked_tile_length(); }

    DEVICE uint64_t group_at(uint32_t slot) const {
        const uint32_t packed = thread_marks()[slot / MARKS_PER_THREAD];
        return before - 1 + (packed >> 16) + __popc(packed & ((2u << slot % MARKS_PER_THREAD) - 1));
    }
};

// Where a kernel's own shared memory starts.
template <class T>
DEVICE T *after_marked_tile() {
    return shared_at<T>(sizeof(marked_tile_shared) + blockDim.x * sizeof(uint32_t));
}

DEVICE uint64_t marks_before(const mark_table &table, uint32_t stretch, uint32_t *scan_storage) {
    uint64_t count = 0;
    for (uint32_t i = threadIdx.x; i < stretch; i += blockDim.x) count += table.sums[i].count;
    return wide_block_sum(count, scan_storage).total;
}

// A kernel may call this once, before any other use of the spare scan array.
DEVICE uint64_t count_groups(const mark_table &table) {
    return marks_before(table, table.cut.stretches, marked_tile_scans().spare_scan) - 1;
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
    tile.before = marks_before(table, stretch, marked_tile_scans().stretch_scan);
    for (; tile.start < end; tile.start += marked_tile_length(), tile.before += tile.marks) {
        const BlockSum sum = block_sum(__popc(own), marked_tile_scans().tile_scan);
        MarkedTile::thread_marks()[threadIdx.x] = sum.before << 16 | own;
        own = own_marks(tile.start + marked_tile_length());
        tile.marks = sum.total;
        tile.length = static_cast<uint32_t>(lesser<uint64_t>(marked_tile_length(), cut.length - tile.start));
        __syncthreads();
        body(tile);
        __syncthreads();
    }
}
