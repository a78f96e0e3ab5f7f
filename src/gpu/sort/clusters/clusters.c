#include "gpu/sort/clusters/clusters.h"

#include "gpu/sort/clusters/params.h"

enum {
    WARP_SLOTS = WARP_THREADS * CLUSTER_ITEMS,
    FEWEST_WARPS = MAX_DIGITS / WARP_THREADS,  // a thread for each digit
    MOST_THREADS = 1024,                       // of a block, and of all blocks on a multiprocessor
};

// Powers of two divide a card's groups of multiprocessors with the least waste.
static uint64_t blocks_for(const gpu_plan *plan, const sort_task *task) {
    const uint64_t blocks =
        power_of_two_from(divide_up(task->length, plan->tuning->cluster_warps * WARP_SLOTS));
    return min_of(max_of(blocks, 2), MOST_ROW_BLOCKS);
}

static block_shape lay_out(cluster_rows_params *params, uint64_t length, uint64_t blocks) {
    const uint64_t warps = max_of(divide_up(length, blocks * WARP_SLOTS), FEWEST_WARPS);
    block_shape shape = {(uint32_t)warps * WARP_THREADS, 0};
    params->shared.words = shared_take(&shape, warps * WARP_SLOTS * sizeof(uint32_t));
    params->shared.origins = shared_take(&shape, warps * WARP_SLOTS * sizeof(uint32_t));
    params->shared.counters = shared_take(&shape, warps * MAX_DIGITS * sizeof(uint32_t));
    params->shared.storage = shared_take(&shape, sizeof(cluster_storage));
    return shape;
}

// Zeros and NaNs are read again while the row is being written, so this cannot work in place. Rows that are
// long enough for the wide level are left to it, since that level cannot stand by behind a cluster that may
// decline.
bool clusters_suit(gpu_plan *plan, const sort_task *task) {
    const bool has_halves =
        task->order.width == 2 || (task->order.width == 4 && task->order.kind == KEY_FLOAT);
    if (!has_halves || task->source.values.base || task->source.keys.base == task->target.keys.base ||
        task->length >= plan->tuning->wide_min || task->rows > UINT32_MAX / 2)
        return false;
    const uint64_t blocks = blocks_for(plan, task);
    const block_shape shape = lay_out(&(cluster_rows_params){0}, task->length, blocks);
    return shape.threads <= MOST_THREADS && shape.shared_size <= plan->tuning->block_shared &&
           plan_clusters_at_once(plan, KERNEL_cluster_rows, blocks);
}

// The kernel keeps a position in the lower half of the ordered bits, which must be 0 for NaNs too. It is,
// since those are the bits of a quiet NaN without a payload.
static key_order in_upper_bits(key_order order) {
    const uint32_t shift = 32 - 8 * order.width;
    order.sign <<= shift;
    order.flip <<= shift;
    order.infinity <<= shift;
    order.ordered_nan <<= shift;
    return order;
}

void sort_on_clusters(gpu_plan *plan, const sort_task *task, uint32_t *declined) {
    cluster_rows_params params = {
        .order = in_upper_bits(task->order),
        .source = task->source.keys,
        .target = task->target.keys,
        .indices = task->indices,
        .rows = (uint32_t)task->rows,
        .length = (uint32_t)task->length,
        .declined = declined,
        .wanted = task->wanted,
    };
    const uint64_t blocks = blocks_for(plan, task);
    const block_shape shape = lay_out(&params, task->length, blocks);
    // A cluster ends at the first row that it declines. Later waves would each try a row in vain, so where
    // rows may be declined there is only one.
    const uint64_t at_once =
        plan_clusters_at_once(plan, KERNEL_cluster_rows, blocks) * (MOST_THREADS / shape.threads);
    const uint64_t clusters = declined ? at_once : at_once * plan->tuning->waves;
    plan_launch_clusters(plan, KERNEL_cluster_rows, shape, blocks, min_of(task->rows, clusters), &params);
}
