#include "gpu/sort/radix/radix.h"

static bool has_keys_only(const radix_params *params) {
    return !params->value_width && params->order.width < 8;
}

static bool packs(const radix_params *params) {
    return params->order.width <= 2 && params->value_width == sizeof(uint32_t) &&
           params->length <= INT32_MAX / 2;
}

static uint64_t warp_slots(const radix_params *params) {
    return (uint64_t)WARP_THREADS * (packs(params)           ? PACKED_PER_THREAD
                                     : has_keys_only(params) ? KEYS_ONLY_PER_THREAD
                                                             : ITEMS_PER_THREAD);
}

static kernel_id choose_kernel(const radix_params *params) {
    const bool keys_only = has_keys_only(params);
    if (packs(params)) return params->order.width == 1 ? KERNEL_radix_packed_8 : KERNEL_radix_packed_16;
    switch (params->order.width) {
    case 1:
        return keys_only ? KERNEL_radix_keys_8 : KERNEL_radix_items_8;
    case 2:
        return keys_only ? KERNEL_radix_keys_16 : KERNEL_radix_items_16;
    case 4:
        return keys_only ? KERNEL_radix_keys_32 : KERNEL_radix_items_32;
    default:
        return KERNEL_radix_items_64;
    }
}

// A thread serves each digit, so a short tile leaves some warps without items.
static block_shape lay_out(radix_params *params, uint64_t tile_length) {
    const uint64_t warps = max_of(tile_length / warp_slots(params), MAX_DIGITS / WARP_THREADS);
    block_shape shape = {(uint32_t)warps * WARP_THREADS, 0};
    params->shared.values = shared_take(&shape, tile_length * params->value_width);
    params->shared.keys =
        shared_take(&shape, tile_length * (packs(params) ? sizeof(uint32_t) : params->order.width));
    params->shared.counters =
        shared_take(&shape, round_up(warps, WARPS_AT_ONCE) * MAX_DIGITS * sizeof(uint32_t));
    params->shared.shifts = shared_take(&shape, MAX_DIGITS * sizeof(uint64_t));
    params->shared.state = shared_take(&shape, RADIX_STATE_SIZE);
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

static uint32_t choose_tile_length(const gpu_plan *plan, radix_params params) {
    const gpu_tuning *tuning = plan->tuning;
    uint64_t threads = tuning->radix_threads, shared = tuning->pass_shared;
    if (packs(&params)) {
        const bool is_alone = params.length >= tuning->radix_packed_alone;
        threads = tuning->radix_packed_threads * (is_alone ? 2 : 1);
        shared = is_alone ? tuning->block_shared : tuning->finish_shared;
    }
    uint64_t length = min_of(threads / WARP_THREADS * warp_slots(&params), tuning->radix_tile_limit);
    while (lay_out(&params, length).shared_size > shared) length -= warp_slots(&params);
    return (uint32_t)length;
}

uint32_t radix_tile_length(const gpu_plan *plan, const pass_context *passes) {
    return choose_tile_length(plan, (radix_params){.order = passes->task->order,
                                                   .value_width = passes->value_width,
                                                   .length = passes->task->length});
}

static void take_tables(gpu_plan *plan, radix_params *params, uint64_t batch_spans, uint64_t tiles) {
    params->portion_tiles = (uint32_t)plan->tuning->portion_tiles;
    params->histograms = PLAN_TAKE(plan, counter64, batch_spans * params->order.width * MAX_DIGITS);
    params->bases = PLAN_TAKE(plan, counter64, (tiles / params->portion_tiles + 1) * MAX_DIGITS);
    params->look_back = PLAN_TAKE(plan, uint32_t, tiles * MAX_DIGITS);
}

block_shape radix_within_kernel(gpu_plan *plan, radix_params *params, key_order order, item_columns items,
                                item_columns scratch, uint64_t longest, uint32_t threads) {
    *params = (radix_params){.order = order,
                             .value_width = items.values.width,
                             .source = items,
                             .target = items,
                             .scratch = scratch,
                             .spare = items,
                             .in_place = true,
                             .source_final = true,
                             .length = longest,
                             .list.spans = PLAN_TAKE(plan, span, 1)};
    params->list.tile_length =
        (uint32_t)min_of(choose_tile_length(plan, *params), threads / WARP_THREADS * warp_slots(params));
    take_tables(plan, params, 1, divide_up(longest, params->list.tile_length));
    return lay_out(params, params->list.tile_length);
}

// The histograms of a batch may take 2 MB and a thousandth of the keys' size.
static uint32_t choose_batch_spans(const gpu_plan *plan, const sort_task *task) {
    const uint64_t budget = (2 << 20) + task->rows * task->length * task->order.width / 1000;
    return (uint32_t)min_of(plan->tuning->batch_spans,
                            budget / (sizeof(counter64) * MAX_DIGITS * task->order.width));
}

// Radix passes only get segments that overflow a block, and a block has at least one warp.
size_t radix_flags_size(const gpu_plan *plan, const sort_task *task) {
    const uint64_t max_spans = task->rows * task->length / WARP_THREADS / ITEMS_PER_THREAD;
    return sizeof(uint32_t) * divide_up(max_spans, choose_batch_spans(plan, task));
}

static void launch_radix(gpu_plan *plan, pass_context *passes, radix_params *params, uint64_t max_spans) {
    const sort_task *task = passes->task;
    params->batch_spans = choose_batch_spans(plan, task);
    const uint64_t batch_spans = min_of(params->batch_spans, max_spans);
    const uint64_t tiles = task->rows * task->length / params->list.tile_length + batch_spans;
    params->order = task->order;
    params->value_width = passes->value_width;
    params->target = passes->target;
    params->rows = task->rows;
    params->length = task->length;
    params->row_tiles = divide_up(task->length, params->list.tile_length);
    params->progress = passes_take_zeroed(passes, sizeof *params->progress);
    params->varying = passes_take_zeroed(passes, radix_flags_size(plan, task));
    take_tables(plan, params, batch_spans, tiles);
    const block_shape shape = lay_out(params, params->list.tile_length);
    // Wider items need all of L2 to join the runs that they write. Half the blocks that run is far enough.
    if (plan->tuning->prefetches && task->order.width <= 2)
        params->look_ahead =
            plan->queue->limits.multiprocessors / (shape.shared_size > plan->tuning->finish_shared ? 2 : 1);
    plan_launch_resident(plan, choose_kernel(params), shape, tiles, params);
}

void radix_sort(gpu_plan *plan, pass_context *passes) {
    const sort_task *task = passes->task;
    passes_survey(plan, passes, false);
    const bool keys_in_place = task->source.keys.base == task->target.keys.base;
    const bool payload_in_place =
        task->source.values.base && task->source.values.base == task->target.values.base;
    radix_params params = {
        .source = passes->source,
        .in_place = keys_in_place || payload_in_place,
        .source_final = keys_in_place && (payload_in_place || !passes->value_width),
        .list = passes->roots,
        .survey = passes->survey,
    };
    params.list.tile_length = radix_tile_length(plan, passes);
    // One move needs no buffer between, and two need one.
    if (task->order.width > 1 || params.in_place)
        params.scratch = take_items(plan, task, passes->value_width);
    if (task->order.width > 2) params.spare = passes_take_spare(plan, passes);
    launch_radix(plan, passes, &params, passes->max_roots);
}

void radix_sort_oversized(gpu_plan *plan, pass_context *passes, uint64_t max_spans) {
    radix_params params = {
        .source = passes->spare,
        .scratch = passes->scratch,
        .spare = passes->spare,
        .in_place = true,
        .source_final = passes->spare.values.width == passes->target.values.width,
        .list = passes->oversized,
    };
    launch_radix(plan, passes, &params, max_spans);
}
