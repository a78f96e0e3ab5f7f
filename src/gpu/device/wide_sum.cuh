// block_sum for 64-bit values. It uses the scan storage by the same rules.
#pragma once

#include "gpu/device/block.cuh"

struct WideSum {
    uint64_t before;  // in lower threads
    uint64_t total;
};

DEVICE WideSum wide_block_sum(uint64_t value, uint32_t *scan_storage) {
    auto *const of_warp = reinterpret_cast<uint64_t *>(scan_storage);
    uint64_t through = value;
    UNROLL for (uint32_t distance = 1; distance < WARP_THREADS; distance *= 2) {
        const uint64_t earlier = __shfl_up_sync(~0u, through, distance);
        if (lane_id() >= distance) through += earlier;
    }
    if (lane_id() == WARP_THREADS - 1) of_warp[warp_id()] = through;
    __syncthreads();
    WideSum sum{through - value, 0};
    for (uint32_t warp = 0; warp < block_warps(); warp++) {
        if (warp < warp_id()) sum.before += of_warp[warp];
        sum.total += of_warp[warp];
    }
    return sum;
}
