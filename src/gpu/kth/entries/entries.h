// Lays out the blocks that read tiles of entries.
#pragma once

#include "gpu/kth/entries/params.h"
#include "gpu/runtime/plan.h"

// The sizes are the bytes of a bin's weight and of a kept entry, or 0 where the kernel has none.
static inline block_shape narrow_shape(narrow_shared *shared, uint64_t threads, uint64_t bin_size,
                                       uint64_t entry_size) {
    block_shape shape = {(uint32_t)threads, 0};
    *shared = (narrow_shared){.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE)};
    shared->notes = shared_take(&shape, NARROW_NOTES_SIZE);
    if (bin_size) shared->bins = shared_take(&shape, NARROW_BINS_PER_THREAD * threads * bin_size);
    if (entry_size) shared->kept = shared_take(&shape, NARROW_KEPT_PER_THREAD * threads * entry_size);
    return shape;
}

// Enough to hold a source in their registers, so that it is read only once.
static inline uint64_t narrow_threads_for(const gpu_plan *plan, uint64_t length, uint64_t key_width) {
    const uint64_t threads = divide_up(length, STREAM_TILE_SIZE / max_of(key_width, sizeof(uint32_t)));
    return min_of(power_of_two_from(max_of(threads, WARP_THREADS)), plan->tuning->narrow_threads);
}
