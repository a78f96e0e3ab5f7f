#include "gpu/sort/slices/slices.h"

#include "gpu/sort/slices/params.h"
#include "gpu/sort/tile/tile.h"

enum {
    WARP_SLOTS = WARP_THREADS * ITEMS_PER_THREAD,
    COUNTERS_SIZE = BLOCK_RADIX_THREADS / WARP_THREADS * MAX_DIGITS * sizeof(uint32_t),
    MOST_SLOTS = BLOCK_RADIX_THREADS * WARP_THREADS,  // a thread clears one word of heads
    MOST_SAMPLES = 256,  // of a tile; sampled_position() then stays within 32 bits
    TABLE_SIZE = (sizeof(cut_table) + 15) / 16 * 16,
    CUTTING_SIZE = (sizeof(cut_storage) + 15) / 16 * 16,
};

static uint32_t carried_width(const sort_task *task) {
    return task->indices.base ? sizeof(uint32_t) : task->source.values.width;
}

static uint64_t block_capacity(const gpu_plan *plan, const sort_task *task) {
    const uint64_t room = plan->tuning->block_shared - TABLE_SIZE;
    if (has_integers_only(task))
        return (uint64_t)ITEMS_PER_THREAD * tile_threads(task, 0, plan->tuning->finish_max_threads, room);
    const uint64_t group_size =
        SLOT_GROUP * (2 * sizeof(uint32_t) + register_width(task) + carried_width(task)) + SLOT_GROUP / 8;
    return min_of((room - COUNTERS_SIZE - SCAN_STORAGE_SIZE) / group_size * SLOT_GROUP, MOST_SLOTS);
}

// Rounds up to what a block can hold.
static uint64_t slots_for(const sort_task *task, uint64_t items) {
    return round_up(items, has_integers_only(task) ? WARP_SLOTS : SLOT_GROUP);
}

static block_shape lay_out_sort(tile_params *params, const sort_task *task, uint64_t slots) {
    if (has_integers_only(task)) return lay_out_tile(params, (uint32_t)(slots / ITEMS_PER_THREAD));
    block_shape shape = {BLOCK_RADIX_THREADS, 0};
    params->shared.packed = shared_take(&shape, 2 * slots * sizeof(uint32_t));
    params->shared.keys = shared_take(&shape, slots * register_width(task));
    params->shared.values = shared_take(&shape, slots * params->source.values.width);
    params->shared.heads = shared_take(&shape, slots / 8);
    params->shared.bins = shared_take(&shape, COUNTERS_SIZE);
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

static uint64_t samples_size(const slice_params *params, const sort_task *task) {
    return ((uint64_t)params->tiles << params->sample_bits) * register_width(task);
}

// The search for the cuts is over before the sort begins, so its arrays lie over the sort's.
//
// These blocks are placed while the tiles are still being sorted. Each asks for more than half of the shared
// memory, or two would pair up on a multiprocessor that happens to be free.
static block_shape lay_out_slice(const gpu_plan *plan, slice_params *params, const sort_task *task) {
    block_shape shape = lay_out_sort(&params->tile, task, params->capacity), cutting = {0};
    params->shared.samples = shared_take(&cutting, samples_size(params, task));
    params->shared.cutting = shared_take(&cutting, CUTTING_SIZE);
    shape.shared_size = (uint32_t)max_of(max_of(shape.shared_size, cutting.shared_size),
                                         plan->tuning->block_shared / 32 * 16);
    params->shared.table = shared_take(&shape, TABLE_SIZE);
    return shape;
}

static uint32_t choose_sample_bits(const gpu_tuning *tuning, const sort_task *task, uint64_t tiles) {
    const uint64_t wanted = max_of(task->length / tiles / tuning->slice_gap, tuning->slice_samples);
    const uint64_t fitting =
        (tuning->block_shared - TABLE_SIZE - CUTTING_SIZE) / register_width(task) / tiles;
    return bit_length(min_of(min_of(wanted, fitting), MOST_SAMPLES) / 2);
}

// Both launches give each multiprocessor at most one block. The result has no slices if the rows need more.
static slice_params plan_slices(const gpu_plan *plan, const sort_task *task) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t share = min_of(plan->queue->limits.multiprocessors / task->rows, MAX_ROW_TILES);
    const uint64_t slices = min_of(share, task->length / tuning->slice_min_part);
    if (slices < 2 || task->rows * task->length > tuning->slice_limit) return (slice_params){0};

    // A few tiles beyond a multiple of 32 would take two more warps to search.
    const uint64_t tile_length =
        divide_up(task->length, slices < 64 ? slices : slices / WARP_THREADS * WARP_THREADS);
    const uint64_t tiles = divide_up(task->length, tile_length);
    const uint32_t sample_bits = choose_sample_bits(tuning, task, tiles);
    // In the worst order of keys, a slice's length has a standard error of sqrt(tiles / 3) gaps between
    // samples.
    const uint64_t margin =
        tuning->slice_sigmas * square_root_up(tiles / 3 + 1) * (tile_length >> sample_bits);
    uint64_t capacity = slots_for(task, divide_up(task->length, slices) + margin);
    // The finish has a thread for every 16 slots, and the search for the cuts needs two for each tile.
    if (has_integers_only(task))
        capacity = max_of(capacity, 2 * round_up(tiles, WARP_THREADS) * ITEMS_PER_THREAD);
    if (max_of(capacity, tile_length) > block_capacity(plan, task)) return (slice_params){0};
    return (slice_params){
        .tile.order = task->order,
        .length = (uint32_t)task->length,
        .tiles = (uint32_t)tiles,
        .tile_length = (uint32_t)tile_length,
        .slices = (uint32_t)slices,
        .capacity = (uint32_t)capacity,
        .sample_bits = sample_bits,
        .tolerance = (uint32_t)min_of(tiles / 16 + 2, (tiles << sample_bits) / slices),
        .wanted = task->wanted,
    };
}

bool slices_suit(const gpu_plan *plan, const sort_task *task) { return plan_slices(plan, task).slices; }

void sort_by_slices(gpu_plan *plan, const sort_task *task) {
    const bool integers = has_integers_only(task);
    slice_params params = plan_slices(plan, task);
    params.tile.source = task->source;
    params.tile.target = take_items(plan, task, carried_width(task));
    params.samples = arena_take(plan->workspace, task->rows * samples_size(&params, task));
    const block_shape first = lay_out_sort(&params.tile, task, slots_for(task, params.tile_length));
    plan_launch_each(
        plan, integers ? KERNEL_integer_tiles : by_width(task, KERNEL_slice_tiles_32, KERNEL_slice_tiles_64),
        first, task->rows * params.tiles, &params);

    params.tile.source = params.tile.target;
    params.tile.target = task->target;
    if (task->indices.base) params.tile.target.values = task->indices;
    const block_shape second = lay_out_slice(plan, &params, task);
    plan_launch_each(plan,
                     integers ? KERNEL_integer_slices : by_width(task, KERNEL_slices_32, KERNEL_slices_64),
                     second, task->rows * params.slices, &params);
}
