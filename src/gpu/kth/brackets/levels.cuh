// What the kernels of brackets share: the rows, the lists, and the count of NaNs.
#pragma once

#include "gpu/kth/brackets/params.h"
#include "gpu/kth/entries/shares.cuh"

template <class Bits>
DEVICE KeyShare<Bits> whole_row(const kth_rows &rows, uint64_t row) {
    return {rows.job.order,
            segment_start<const char>(rows.keys, row, 0),
            {0, static_cast<uint32_t>(rows.job.in.length)}};
}

template <class Entry>
DEVICE Entry *list_of(const bracket_level &level, uint64_t bracket) {
    return static_cast<Entry *>(level.lists) + bracket * level.capacity;
}

// Adds a tile's entries before a bracket and within it. Returns where the latter begin in its list.
DEVICE uint32_t reserve_in_list(const bracket_level &level, uint32_t bracket, uint32_t before,
                                uint32_t within) {
    return static_cast<uint32_t>(atomicAdd(&level.counts[bracket].both, counter64{before} << 32 | within));
}

// The whole block calls this.
template <class Bits>
DEVICE void count_nans(const brackets_params &params, uint32_t row, const KeyTile<Bits> &tile) {
    const auto nan = static_cast<Bits>(params.rows.job.order.ordered_nan);
    const uint32_t nans =
        tile.may_have_nans
            ? mask_where<KeyTile<Bits>::N>([&](int i) { return tile.key(i) == nan; }) & tile.held
            : 0;
    if (!block_any(nans)) return;
    const uint32_t first = warp_min(nans ? tile.first + (__ffs(nans) - 1) * WARP_THREADS : ~0u);
    const uint32_t count = block_sum(__popc(nans), shared_at<uint32_t>(params.shared.scan_storage)).total;
    row_nans &of_row = params.nans[row];
    if (threadIdx.x == 0) atomicAdd(&of_row.count, count);
    if (lane_id() == 0 && first < load_relaxed(&of_row.first_position))
        atomicMin(&of_row.first_position, first);
    __syncthreads();
}
