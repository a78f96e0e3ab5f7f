#include "gpu/top_k_methods.h"

enum {
    MIN_THREADS = 64,
    MAX_PART = 1 << 30,
    PART_UNIT = 512,     // a warp's share of a tile, so that parts keep their lane's alignment
    MIN_SORTED = 128,    // a warp sorts this many sooner than the block selects among them
    SPARE_ENTRIES = 64,  // for the gaps that an overflow leaves, and the padding of a network
    MIN_SPACING = 16,    // of samples
    ROOM_SHARE = 6,      // a buffer need not hold more than this many times k
    IDLE_SHARE = 8,      // of the multiprocessors, which may go without a block
    LARGE_K = 512,       // from which samples grow with k, up to
    MOST_SAMPLE_GROWTH = 4,
    TILES_PER_BLOCK = 16,  // beyond which a part gets more threads
};

static bool is_wide(const sort_plan *plan, const top_k_arrays *arrays) {
    return top_k_word_width(plan, arrays) == 8;
}

static uint64_t entry_width(const sort_plan *plan, const top_k_arrays *arrays) {
    return 2 * top_k_word_width(plan, arrays);
}

// Wide entries take twice the registers.
static uint64_t most_threads(const sort_plan *plan, const top_k_arrays *arrays) {
    return max_of(MIN_THREADS, plan->tuning->top_k_threads / (is_wide(plan, arrays) ? 2 : 1));
}

static uint64_t wanted_blocks(const sort_plan *plan) {
    return plan->queue->limits.multiprocessors * plan->tuning->top_k_blocks;
}

static block_shape shape_for(top_k_shared *shared, uint64_t threads, uint64_t entries_size) {
    block_shape shape = {(uint32_t)threads, 0};
    shared->entries = shared_take(&shape, entries_size);
    shared->bins = shared_take(&shape, threads * TOP_K_BINS_PER_THREAD * sizeof(uint32_t));
    shared->notes = shared_take(&shape, TOP_K_NOTES_SIZE);
    shared->bound = shared_take(&shape, TOP_K_BOUND_SIZE);
    shared->exchange = shared_take(&shape, EXCHANGE_SIZE);
    return shape;
}

static uint32_t part_length_for(uint64_t length, uint64_t parts) {
    return (uint32_t)min_of(round_up(divide_up(length, max_of(parts, 1)), PART_UNIT), MAX_PART);
}

// ---- Samples ----

static uint64_t root_up(uint64_t value) {
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << bit_length(value) / 2; bit; bit /= 2) {
        if ((root + bit) * (root + bit) < value) root += bit;
    }
    return root + (value != 0);
}

// The number of samples among a lane's best k varies no more than a Poisson count of mean k / spacing,
// whatever the keys. The threshold is wrong if that number reaches `wanted`.
static top_k_sampling sampling_for(uint64_t length, uint64_t k, uint64_t count, uint64_t sigmas) {
    const uint64_t spacing = max_of(divide_up(length, count), MIN_SPACING);
    const uint64_t wanted = divide_up(k, spacing) + root_up(divide_up(sigmas * sigmas * k, spacing)) + sigmas;
    return (top_k_sampling){(uint32_t)divide_up(length, spacing), (uint32_t)spacing, (uint32_t)wanted};
}

// ---- Blocks ----

static uint64_t sorted_length(uint64_t k) { return max_of(power_of_two_from(k), MIN_SORTED); }

uint64_t top_k_block_limit(const sort_plan *plan, const top_k_arrays *arrays) {
    const uint64_t entries = plan->tuning->top_k_shared / entry_width(plan, arrays);
    const uint64_t by_shared = power_of_two_from((entries - SPARE_ENTRIES) / 2 + 1) / 2;
    return min_of(by_shared, most_threads(plan, arrays) * TOP_K_SORTED_PER_THREAD);
}

// One block a multiprocessor keeps up with the memory on 4-byte keys, and leaves the next launch half as
// much.
static uint64_t parts_to_fill(const sort_plan *plan, const top_k_arrays *arrays) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors;
    const bool one_each = arrays->order.width == 4 && !is_wide(plan, arrays) &&
                          multiprocessors % arrays->lanes <= multiprocessors / IDLE_SHARE;
    return (one_each ? multiprocessors : wanted_blocks(plan)) / arrays->lanes;
}

// A prefetch helps a block that streams alone for long, and slows one that has a neighbour.
static uint32_t look_ahead_for(const sort_plan *plan, uint64_t blocks, uint64_t part_length) {
    const bool helps = blocks <= plan->queue->limits.multiprocessors &&
                       part_length > TILES_PER_BLOCK * plan->tuning->top_k_min_part;
    return helps ? (uint32_t)plan->tuning->top_k_look_ahead : 0;
}

// Lanes are cut only to fill the device, and only where that repays another launch.
static void cut_lanes(const sort_plan *plan, top_k_block_params *params, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t shortest = max_of(tuning->top_k_min_part, tuning->top_k_part_share * params->arrays.k);
    const uint64_t parts = length < 4 * tuning->top_k_min_part
                               ? 1
                               : min_of(parts_to_fill(plan, &params->arrays), length / shortest);
    params->part_length = part_length_for(length, parts);
    params->parts = (uint32_t)divide_up(length, params->part_length);
    params->look_ahead = look_ahead_for(plan, params->arrays.lanes * params->parts, params->part_length);
}

// Each warp repeats a block's fixed work, so blocks are small where there are enough of them.
static uint64_t threads_for(const sort_plan *plan, const top_k_block_params *params) {
    const top_k_arrays *arrays = &params->arrays;
    const uint64_t most = most_threads(plan, arrays);
    const uint64_t one_tile =
        divide_up(params->part_length, TOP_K_TILE_SIZE / top_k_word_width(plan, arrays));
    const uint64_t to_fill = divide_up(wanted_blocks(plan) * most, arrays->lanes * params->parts);
    uint64_t threads = max_of(min_of(to_fill, one_tile), one_tile / TILES_PER_BLOCK);
    threads = max_of(threads, sorted_length(arrays->k) / TOP_K_SORTED_PER_THREAD);
    return min_of(power_of_two_from(max_of(threads, MIN_THREADS)), most);
}

// Sets the sampling and the capacity.
static void plan_candidates(const sort_plan *plan, top_k_block_params *params) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t k = params->arrays.k, most = tuning->top_k_shared / entry_width(plan, &params->arrays);
    const uint64_t samples = tuning->top_k_samples * min_of(divide_up(k, LARGE_K), MOST_SAMPLE_GROWTH);
    params->sampling = sampling_for(params->part_length, k, min_of(samples, most), tuning->top_k_sigmas);
    uint64_t needed = 2 * (uint64_t)params->sampling.wanted * params->sampling.spacing;
    if (needed >= params->part_length && params->part_length <= most) {
        params->sampling.count = 0;
        needed = params->part_length;
    }
    // A buffer that fills tightens the bound, which spares the rest of a long part most of its candidates.
    if (params->sampling.count) needed = min_of(needed, max_of(tuning->top_k_room, ROOM_SHARE * k));
    needed = max_of(needed, max_of(params->sampling.count, 2 * sorted_length(k) + SPARE_ENTRIES));
    params->capacity = (uint32_t)min_of(needed, most);
}

void top_k_by_blocks(sort_plan *plan, const top_k_arrays *arrays) {
    top_k_block_params params = {
        .arrays = *arrays, .source = arrays->keys, .source_stride = arrays->in.stride};
    const uint64_t width = entry_width(plan, arrays);
    do {
        cut_lanes(plan, &params, params.listed ? params.source_stride : arrays->length);
        plan_candidates(plan, &params);
        // Slack above k often saves a round of selection.
        const bool is_last = params.parts == 1;
        params.keep = (uint32_t)(is_last ? sorted_length(arrays->k) : arrays->k + arrays->k / 8);
        const uint64_t listed = (uint64_t)params.parts * params.keep;
        params.target = is_last ? NULL : arena_take(plan->workspace, arrays->lanes * listed * width);
        block_shape shape = shape_for(&params.shared, threads_for(plan, &params), params.capacity * width);
        if (is_last) {
            params.shared.binned = shared_take(&shape, params.capacity * sizeof(uint16_t));
            params.shared.sorted = shared_take(&shape, arrays->k * sizeof(uint16_t));
        }
        // Blocks that are placed early would crowd onto the few multiprocessors that have room by then.
        if (arrays->lanes * params.parts > 1) plan->chained = false;
        plan_launch(plan, is_wide(plan, arrays) ? KERNEL_top_k_blocks_64 : KERNEL_top_k_blocks_32, shape,
                    arrays->lanes * params.parts, &params);
        params.source = params.target;
        params.source_stride = listed;
        params.listed = true;
    } while (params.source);
}

// ---- The sieve ----

static top_k_sampling sieve_sampling(const sort_plan *plan, const top_k_arrays *arrays) {
    const uint64_t samples = plan->tuning->top_k_sieve_samples / (is_wide(plan, arrays) ? 2 : 1);
    return sampling_for(arrays->length, arrays->k, samples, plan->tuning->top_k_sieve_sigmas);
}

uint64_t top_k_sieve_length(const sort_plan *plan, const top_k_arrays *arrays) {
    const top_k_sampling sampling = sieve_sampling(plan, arrays);
    const uint64_t sigmas = plan->tuning->top_k_sieve_sigmas;
    const uint64_t stretches =
        sampling.wanted + root_up(sigmas * sigmas * sampling.wanted) + sigmas * sigmas / 3;
    return min_of(stretches * sampling.spacing, arrays->length);
}

sort_task top_k_sieve(sort_plan *plan, const top_k_arrays *arrays, uint64_t padding_key) {
    const bool wide = is_wide(plan, arrays);
    sort_task lists = {
        .order = arrays->order, .rows = arrays->lanes, .length = top_k_sieve_length(plan, arrays)};
    lists.source.keys = take_column(plan, &lists, arrays->order.width);
    lists.source.values = take_column(plan, &lists, arrays->indices_out ? top_k_word_width(plan, arrays) : 0);
    lists.target = lists.source;

    top_k_sieve_params params = {
        .arrays = *arrays,
        .part_length = part_length_for(arrays->length, min_of(wanted_blocks(plan) / arrays->lanes,
                                                              arrays->length / plan->tuning->top_k_min_part)),
        .sampling = sieve_sampling(plan, arrays),
        .bounds = arena_take(plan->workspace, arrays->lanes * entry_width(plan, arrays)),
        .listed_keys = lists.source.keys.base,
        .listed_positions = lists.source.values.base,
        .capacity = lists.length,
        .last_key = padding_key,
    };
    params.parts = (uint32_t)divide_up(arrays->length, params.part_length);
    const uint64_t parts = arrays->lanes * params.parts, threads = most_threads(plan, arrays);
    params.counts = PLAN_TAKE(plan, uint32_t, parts);

    block_shape shape = shape_for(&params.shared, threads, params.sampling.count * entry_width(plan, arrays));
    plan_launch(plan, wide ? KERNEL_top_k_sample_64 : KERNEL_top_k_sample_32, shape, arrays->lanes, &params);
    shape = shape_for(&params.shared, threads, threads * TOP_K_TILE_SIZE);
    plan_launch(plan, wide ? KERNEL_top_k_count_64 : KERNEL_top_k_count_32, shape, parts, &params);
    plan_launch(plan, wide ? KERNEL_top_k_collect_64 : KERNEL_top_k_collect_32, shape, parts, &params);
    return lists;
}
