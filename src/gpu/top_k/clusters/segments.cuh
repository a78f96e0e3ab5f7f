// Shares out segments among launches by their lengths, which only the device knows.
//
// A launch mostly looks at every segment. The one for giants has too few clusters for that. It looks instead
// for the segment at each multiple of a giant's least length, since every giant holds such a position.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/top_k/clusters/params.h"
#include "gpu/top_k/rows/row.cuh"

// The last segment that starts at or before `position`, provided that the offsets are good.
DEVICE uint64_t segment_at(const top_k_arrays &arrays, uint64_t position) {
    uint64_t found = 0;
    KEEP_ROLLED for (uint64_t step = uint64_t{1} << (bit_length(arrays.rows) - 1); step; step /= 2) {
        if (found + step < arrays.rows &&
            load_index(arrays.offsets, arrays.length_width, found + step) <= position)
            found += step;
    }
    return found;
}

// Whether the task is this launch's. A giant that bad offsets hide from the search stays with the other
// segments.
DEVICE bool takes_segment(const top_k_cluster_params &params, uint64_t task, uint64_t &segment) {
    const uint32_t bits = params.lengths.giant_bits;
    segment = params.lengths.are_giants ? segment_at(params.arrays, task << bits) : task;
    const RowExtent extent(params.arrays, segment);
    const bool is_giant = bits && extent.length >> bits;
    const uint64_t first_multiple = (extent.first + (uint64_t{1} << bits) - 1) >> bits;
    if (params.lengths.are_giants) return is_giant && first_multiple == task;
    if (is_giant && segment_at(params.arrays, first_multiple << bits) == segment) return false;
    return params.lengths.shortest <= extent.length && extent.length <= params.lengths.longest;
}

// A warp moves `task` on to the cluster's next that the launch takes, or beyond the last, and returns its
// segment.
DEVICE uint64_t next_segment(const top_k_cluster_params &params, uint64_t &task) {
    KEEP_ROLLED for (; task < params.tasks; task += uint64_t{WARP_THREADS} * cluster_count()) {
        const uint64_t own = task + uint64_t{lane_id()} * cluster_count();
        uint64_t segment = 0;
        const uint32_t taken = __ballot_sync(~0u, own < params.tasks && takes_segment(params, own, segment));
        if (!taken) continue;
        task += uint64_t{cluster_count()} * (__ffs(taken) - 1);
        return __shfl_sync(~0u, segment, __ffs(taken) - 1);
    }
    return 0;
}
