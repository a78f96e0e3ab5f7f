// Runs of rows whose codes tie: a warp orders the short ones, and lists the long ones. Within a run, equal
// rows lie in input order.
#pragma once

#include "gpu/lexsort/compare_rows.cuh"

DEVICE uint32_t lanes_from(uint32_t first, uint32_t count) { return ~0u >> (WARP_THREADS - count) << first; }

// Returns the row's place in the order of its run, whose rows lie in the lanes `peers` and agree before
// `column`. A lane without a run has no peers. Each step parts a run by where and how its rows first differ
// from its first, so no row is read twice.
DEVICE uint32_t rank_in_short_run(const ties_params &params, uint32_t peers, uint64_t row, uint64_t column) {
    const uint64_t columns = params.rows.columns;
    uint32_t rank = 0;
    KEEP_ROLLED while (true) {
        const bool tied = __popc(peers) > 1 && column < columns;
        const Difference found = RowComparer<>{params}.first_difference(
            tied && peers & lanes_below(), row, __shfl_sync(~0u, row, trailing_zeros(peers)), column);
        if (!__any_sync(~0u, found.column < columns)) return rank + __popc(peers & lanes_below());
        column = found.column + 1;
        const uint64_t side = found.side(columns);
        const uint32_t first = trailing_zeros(peers), extent = warp_max(tied ? bit_length(peers) - first : 0);
        uint32_t less = 0, equal = 0;
        _Pragma("unroll 4") for (uint32_t i = 0; i < extent; i++) {
            const uint32_t other = (first + i) % WARP_THREADS;
            const uint64_t its_side = __shfl_sync(~0u, side, other),
                           its_key = __shfl_sync(~0u, found.own, other);
            less |= uint32_t{its_side != side ? its_side < side : its_key < found.own} << other;
            equal |= uint32_t{its_side == side && its_key == found.own} << other;
        }
        if (!tied) continue;
        rank += __popc(peers & less);
        peers &= equal;
    }
}

// The length of the long run with which `count` ascending codes start. Its end is found by doubling a step,
// and then halving it.
DEVICE uint64_t long_run_length(const uint64_t *codes, uint64_t count) {
    uint64_t last = WARP_THREADS;
    while (2 * last < count && codes[2 * last] == codes[0]) last *= 2;
    for (uint64_t step = last / 2; step; step /= 2) {
        if (last + step < count && codes[last + step] == codes[0]) last += step;
    }
    return last + 1;
}

// One atomic adds a run and its rows to the size, so first_slot rises along the list.
struct RunList {
    static constexpr uint32_t ROW_BITS = 34;

    long_run *runs;
    counter64 *size;

    static DEVICE uint64_t runs_in(uint64_t size) { return size >> ROW_BITS; }
    static DEVICE uint64_t rows_in(uint64_t size) { return size & ((uint64_t{1} << ROW_BITS) - 1); }

    DEVICE void append(uint64_t start, uint64_t length, uint64_t first_column) const {
        const uint64_t before = atomicAdd(size, counter64{1} << ROW_BITS | length);
        runs[runs_in(before)] = {start, length, first_column, rows_in(before)};
    }
};
