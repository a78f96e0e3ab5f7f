#include "gpu/top_k/blocks/blocks.h"

#include "gpu/top_k/blocks/params.h"
#include "gpu/top_k/stream/stream.h"

enum {
    MIN_SORTED = 128,        // a warp sorts this many sooner than the block selects among them
    SPARE_ENTRIES = 64,      // for the gaps that an overflow leaves, and the padding of a network
    ROOM_SHARE = 6,          // a buffer need not hold more than this many times k
    IDLE_SHARE = 8,          // one in this many multiprocessors may go without a block
    LARGE_K = 512,           // above this, selecting outweighs streaming, and the sample grows with k
    MOST_SAMPLE_GROWTH = 4,  // the greatest factor by which it grows
    TILES_PER_BLOCK = 16,    // a part with more tiles than this gets more threads
    LAUNCH_COST = 3,         // another launch takes as long as streaming this many shortest parts
    LARGE_LAUNCH_COST = 10,  // the same for a large k
};

static uint64_t sorted_length(uint64_t k) { return max_of(power_of_two_from(k), MIN_SORTED); }

uint64_t top_k_block_limit(const gpu_plan *plan, const top_k_arrays *arrays) {
    const uint64_t entries = plan->tuning->top_k_shared / entry_width(plan, arrays);
    const uint64_t by_shared = power_of_two_from((entries - SPARE_ENTRIES) / 2 + 1) / 2;
    return min_of(by_shared, most_stream_threads(plan, arrays) * TOP_K_SORTED_PER_THREAD);
}

// On 4-byte keys one block a multiprocessor already saturates the memory, and half as many parts leave the
// next launch half as many entries.
static uint64_t parts_to_fill(const gpu_plan *plan, const top_k_arrays *arrays) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors;
    const bool one_each = arrays->order.width == 4 && !has_wide_entries(plan, arrays) &&
                          multiprocessors % arrays->rows <= multiprocessors / IDLE_SHARE;
    return (one_each ? multiprocessors : wanted_stream_blocks(plan)) / arrays->rows;
}

// A prefetch helps a block that streams alone for long, and slows one that has a neighbour.
static uint32_t look_ahead_for(const gpu_plan *plan, uint64_t blocks, uint64_t part_length) {
    const bool helps = blocks <= plan->queue->limits.multiprocessors &&
                       part_length > TILES_PER_BLOCK * plan->tuning->top_k_min_part;
    return helps ? (uint32_t)plan->tuning->top_k_look_ahead : 0;
}

// Rows are cut only to fill the device, and only where that repays another launch.
static void cut_rows(const gpu_plan *plan, top_k_block_params *params, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t shortest = max_of(tuning->top_k_min_part, tuning->top_k_part_share * params->arrays.k);
    uint64_t parts = max_of(min_of(parts_to_fill(plan, &params->arrays), length / shortest), 1);
    const uint64_t launch_cost =
        tuning->top_k_min_part * (params->arrays.k > LARGE_K ? LARGE_LAUNCH_COST : LAUNCH_COST);
    if (length - length / parts < launch_cost) parts = 1;
    params->part_length = part_length_for(length, parts);
    params->parts = (uint32_t)divide_up(length, params->part_length);
    params->look_ahead = look_ahead_for(plan, params->arrays.rows * params->parts, params->part_length);
}

// Where k is large, selecting takes longer than streaming. A block that has its multiprocessor to itself then
// takes a second block's threads too, if it has the room for their bins.
static bool fills_multiprocessor(const gpu_plan *plan, const top_k_block_params *params) {
    return params->arrays.k > LARGE_K && !params->look_ahead &&
           plan->tuning->block_shared >= 2 * plan->tuning->top_k_shared &&
           params->arrays.rows * params->parts <= plan->queue->limits.multiprocessors;
}

// Each warp repeats a block's fixed work, so blocks are small where there are enough of them.
static uint64_t threads_for(const gpu_plan *plan, const top_k_block_params *params) {
    const top_k_arrays *arrays = &params->arrays;
    const uint64_t most = most_stream_threads(plan, arrays);
    if (fills_multiprocessor(plan, params)) return 2 * most;
    const uint64_t one_tile =
        divide_up(params->part_length, TOP_K_TILE_SIZE / entry_half_width(plan, arrays));
    const uint64_t to_fill = divide_up(wanted_stream_blocks(plan) * most, arrays->rows * params->parts);
    uint64_t threads = max_of(min_of(to_fill, one_tile), one_tile / TILES_PER_BLOCK);
    threads = max_of(threads, sorted_length(arrays->k) / TOP_K_SORTED_PER_THREAD);
    return min_of(power_of_two_from(max_of(threads, MIN_STREAM_THREADS)), most);
}

// Sets the sampling and the buffer's capacity. A part that fits the buffer whole may need no sample.
static void plan_candidates(const gpu_plan *plan, top_k_block_params *params) {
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

void top_k_by_blocks(gpu_plan *plan, const top_k_arrays *arrays) {
    top_k_block_params params = {
        .arrays = *arrays, .source = arrays->keys, .source_stride = arrays->in.stride};
    const uint64_t width = entry_width(plan, arrays);
    do {
        cut_rows(plan, &params, params.listed ? params.source_stride : arrays->length);
        plan_candidates(plan, &params);
        // Keeping somewhat more than k entries often saves a round of selection.
        const bool is_last = params.parts == 1;
        params.keep = (uint32_t)(is_last ? sorted_length(arrays->k) : arrays->k + arrays->k / 8);
        const uint64_t listed = (uint64_t)params.parts * params.keep;
        params.target = is_last ? NULL : arena_take(plan->workspace, arrays->rows * listed * width);
        block_shape shape = stream_shape(&params.shared, threads_for(plan, &params), params.capacity * width);
        if (is_last) {
            params.shared.binned = shared_take(&shape, params.capacity * sizeof(uint16_t));
            params.shared.sorted = shared_take(&shape, arrays->k * sizeof(uint16_t));
        }
        // A dependent launch places its blocks while the previous kernel still runs. They would then bunch up
        // on the few multiprocessors that are free by then.
        if (arrays->rows * params.parts > 1 && !fills_multiprocessor(plan, &params)) plan->chained = false;
        plan_launch(plan, has_wide_entries(plan, arrays) ? KERNEL_top_k_blocks_64 : KERNEL_top_k_blocks_32,
                    shape, arrays->rows * params.parts, &params);
        params.source = params.target;
        params.source_stride = listed;
        params.listed = true;
    } while (params.source);
}
