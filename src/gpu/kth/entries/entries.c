#include "gpu/kth/entries/entries.h"

// Clusters serve only to fill the card, so all of them must run at once. Larger ones that take turns lose
// more by repeating a block's fixed work than their shorter shares gain.
narrow_grid narrow_grid_for(gpu_plan *plan, kernel_id kernel, uint64_t searches, uint64_t length,
                            uint64_t width) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t to_fill =
        min_of(plan->queue->limits.multiprocessors / searches, (length - 1) / tuning->narrowing_min_share);
    uint64_t size = min_of(max_of(to_fill, 1), tuning->largest_cluster);
    while (size > 1 && plan_clusters_at_once(plan, kernel, size) < searches) size--;

    const bool is_roomy = searches <= plan->queue->limits.multiprocessors;
    const uint64_t per_thread = STREAM_TILE_SIZE / max_of(width, sizeof(uint32_t));
    const uint64_t warps = divide_up(length, size * per_thread * WARP_THREADS);
    const uint64_t most_warps =
        (is_roomy ? tuning->narrowing_most_threads : tuning->narrowing_threads) / WARP_THREADS;
    narrow_grid grid = {searches, size, max_of(min_of(warps, most_warps), 1) * WARP_THREADS, 0};
    // A block alone finds a short share in L1.
    const uint64_t tiles = divide_up(warps * WARP_THREADS, grid.threads);
    if (size > 1 || tiles > tuning->narrowing_stash)
        grid.stashed = min_of(tiles, tuning->narrowing_stash) * grid.threads * per_thread;
    return grid;
}

block_shape scanning_shape(narrow_shared *shared, uint64_t threads) {
    block_shape shape = {(uint32_t)threads, 0};
    *shared = (narrow_shared){.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE)};
    shared->notes = shared_take(&shape, NARROW_NOTES_SIZE);
    return shape;
}

void launch_narrowing(gpu_plan *plan, kernel_id kernel, narrow_grid grid, uint64_t entry_size,
                      narrow_shared *shared, const void *params) {
    block_shape shape = scanning_shape(shared, grid.threads);
    shared->census = shared_take(&shape, NARROW_CENSUS_SIZE);
    shared->caller = shared_take(&shape, NARROW_CALLER_SIZE);
    shared->bins = shared_take(&shape, grid.threads * NARROW_BINS_SIZE);
    shared->thread_sums = shared_take(&shape, grid.threads * sizeof(uint64_t));
    shared->warp_sums = shared_take(&shape, WARP_THREADS * sizeof(uint64_t));
    shared->kept = shared_take(&shape, grid.threads * NARROW_KEPT_PER_THREAD * entry_size);
    shared->few = shared_take(&shape, grid.threads * entry_size);
    shared->stash = shared_take(&shape, grid.stashed * (entry_size / 2));
    if (grid.size == 1) {
        plan_launch(plan, kernel, shape, grid.searches, params);
        return;
    }
    // A cluster takes long to place, which can happen while the previous kernel ends.
    plan->chained = true;
    plan_launch_clusters(plan, kernel, shape, grid.size, grid.searches, params);
}
