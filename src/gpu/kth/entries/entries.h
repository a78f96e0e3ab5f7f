// Lays out the block that entries/narrow.cuh needs.
#pragma once

#include "gpu/kth/entries/params.h"
#include "gpu/runtime/plan.h"

// `bin_size` is the bytes of a bin's weight.
static inline block_shape narrow_shape(narrow_shared *shared, uint64_t threads, uint64_t bins,
                                       uint64_t bin_size, uint64_t kept_size) {
    block_shape shape = {(uint32_t)threads, 0};
    *shared = (narrow_shared){.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE)};
    shared->notes = shared_take(&shape, NARROW_NOTES_SIZE);
    if (bins) shared->bins = shared_take(&shape, bins * bin_size);
    if (kept_size) shared->kept = shared_take(&shape, kept_size);
    return shape;
}

// Each warp repeats a round's fixed work, so a block is as small as still fills the device.
static inline uint64_t narrow_threads_for(const gpu_plan *plan, uint64_t blocks, uint64_t length,
                                          uint64_t most) {
    enum { FEWEST = 2 * WARP_THREADS, FEWEST_ITEMS = 4, MOST_ITEMS = 32 };
    const uint64_t to_fill = plan->queue->limits.multiprocessors * most / blocks;
    const uint64_t wanted = min_of(max_of(to_fill, length / MOST_ITEMS), length / FEWEST_ITEMS);
    return min_of(power_of_two_from(max_of(wanted, FEWEST)), most);
}
