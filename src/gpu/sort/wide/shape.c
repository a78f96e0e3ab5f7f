#include "gpu/sort/wide/shape.h"

#include "gpu/sort/tile/tile.h"

static uint32_t keys_per_thread(const pass_context *passes) {
    return WIDE_TILE_SIZE / passes->task->order.width;
}

// The pass's register budget is WIDE_32_THREADS in ptx.cuh.
static uint32_t most_pass_threads(const gpu_plan *plan, const pass_context *passes) {
    const bool needs_more_registers =
        passes->task->order.width == 4 && plan->queue->limits.code_architecture != 90;
    return (uint32_t)min_of(plan->tuning->wide_threads, needs_more_registers ? 896 : 1024);
}

// A thread scans a group of digits, and padding takes one more digit.
static uint32_t pass_threads(const pass_context *passes, const wide_shape *shape) {
    return (uint32_t)round_up(
        max_of(shape->tile_length / keys_per_thread(passes), wide_most_digits(shape) / WIDE_GROUP + 1),
        WARP_THREADS);
}

// Each gap between splitters has two digits. The tree holds one splitter fewer than there are gaps, and fills
// at least a vector.
uint32_t wide_tree_depth(const wide_shape *shape) {
    return shape->split_digits ? (uint32_t)max_of(bit_length(shape->split_digits / 2 - 1), 2) : 0;
}

uint64_t wide_tree_size(const pass_context *passes, const wide_shape *shape) {
    return shape->split_digits ? (uint64_t)passes->task->order.width << wide_tree_depth(shape) : 0;
}

uint64_t wide_most_tiles(const pass_context *passes, const wide_shape *shape) {
    return passes->roots.spans ? passes_items(passes) / shape->tile_length + shape->rows
                               : shape->rows * divide_up(shape->length, shape->tile_length);
}

uint64_t wide_run_entries(const pass_context *passes, const wide_shape *shape) {
    return wide_most_tiles(passes, shape) * wide_groups(wide_most_digits(shape)) * WIDE_GROUP;
}

// Two neighbouring bundles together exceed a block, unless a range of digits ends between them or one is a
// heavy key. A heavy key fills at least a quarter of a block. With fitted digits it fills a whole one, unless
// it is the segment's NaNs.
uint64_t wide_most_bundles(const pass_context *passes, const wide_shape *shape) {
    if (!shape->digits) return 0;
    const uint64_t digits = wide_most_digits(shape);
    return min_of(shape->rows * digits,
                  (shape->split_digits ? 10 : 4) *
                          divide_up(passes_items(passes), finish_capacity(passes, shape->finish)) +
                      shape->rows * (divide_up(digits, MAX_DIGITS) + 2));
}

// Where the keys carry values, the origins have room of their own, so they can be staged while the keys are
// still being stored.
block_shape wide_lay_out_pass(wide_pass_params *params, const pass_context *passes, const wide_shape *shape) {
    const uint32_t payload_width = passes->source.values.width;
    block_shape block = {pass_threads(passes, shape), 0};
    params->shared.items =
        shared_take(&block, (uint64_t)shape->tile_length * max_of(passes->task->order.width, payload_width));
    params->shared.origins = passes->value_width ? shared_take(&block, shape->tile_length * sizeof(uint16_t))
                                                 : params->shared.items;
    params->shared.counters = shared_take(
        &block, (wide_groups(wide_most_digits(shape)) * WIDE_GROUP + WARP_THREADS) * sizeof(uint32_t));
    params->shared.table =
        shared_take(&block, max_of(shape->cells * sizeof(uint32_t), wide_tree_size(passes, shape)));
    params->shared.map = shared_take(&block, sizeof(key_map));
    params->shared.tiles = shared_take(&block, 2 * sizeof(wide_tile));
    params->shared.scan_storage = shared_take(&block, SCAN_STORAGE_SIZE);
    return block;
}

// The longest tile that fits, if need be with half the cells. Tiles are then shortened to fill whole waves.
static void choose_tile(const gpu_plan *plan, const pass_context *passes, wide_shape *shape) {
    const gpu_tuning *tuning = plan->tuning;
    const uint32_t warp_slots = WARP_THREADS * keys_per_thread(passes);
    shape->tile_length = most_pass_threads(plan, passes) * keys_per_thread(passes);
    shape->cells = (uint32_t)tuning->wide_cells / (shape->length < tuning->wide_all_cells ? 2 : 1);
    wide_pass_params unused;
    if (wide_lay_out_pass(&unused, passes, shape).shared_size > tuning->block_shared)
        shape->cells = (uint32_t)tuning->wide_cells / 2;
    while (shape->tile_length > warp_slots &&
           wide_lay_out_pass(&unused, passes, shape).shared_size > tuning->block_shared)
        shape->tile_length -= warp_slots;
    if (passes->roots.spans) return;

    const uint64_t rows = shape->rows, blocks = plan->queue->limits.multiprocessors;
    const uint64_t tiles = round_up(rows * divide_up(shape->length, shape->tile_length), blocks) / rows;
    shape->tile_length = (uint32_t)round_up(divide_up(shape->length, tiles), warp_slots);
}

static bool finish_can_gather(const wide_shape *shape) {
    return !shape->finish.words_threads || divide_up(shape->length, shape->tile_length) <=
                                               (uint64_t)shape->finish.words_threads * WORDS_RUNS_PER_THREAD;
}

// Cuts each bundle into as many digits as leave the runs of a digit long enough. Finer digits bundle more
// evenly and overflow less often, but each takes an entry in every tile.
static wide_shape shape_for_finish(const gpu_plan *plan, const pass_context *passes, wide_shape shape,
                                   uint64_t least_run) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t bundle_length = finish_capacity(passes, shape.finish) * tuning->wide_fill_percent / 100;
    const uint64_t item_size = passes->task->order.width + passes->value_width;
    for (uint64_t each = tuning->wide_bundle_digits; each; each--) {
        shape.digit_length = (uint32_t)(bundle_length / each);
        const uint64_t digits =
            divide_up(shape.length, shape.digit_length) + (passes->task->order.kind == KEY_FLOAT);
        if (digits >= (uint64_t)most_pass_threads(plan, passes) * WIDE_GROUP) continue;
        shape.digits = (uint32_t)digits;
        choose_tile(plan, passes, &shape);
        const uint64_t digit_run = shape.tile_length * item_size / digits;
        if (finish_can_gather(&shape) && digit_run * each >= least_run &&
            (each == 1 || digit_run >= tuning->wide_digit_run))
            return shape;
    }
    return (wide_shape){0};
}

// finish.cu must hold whatever finish_words.cu lists again.
static finish_shape choose_finish(const pass_context *passes, uint64_t most_threads, uint64_t shared_size) {
    const uint32_t threads = tile_threads(passes->task, passes->value_width, most_threads, shared_size);
    return (finish_shape){
        threads,
        finish_words_threads(passes, finishes_keys_only(passes) ? most_threads : threads, shared_size)};
}

// Adds digits for splitters, unless they would be too many for the pass, or their entries too many for the
// workspace's bound. Their bundles need a finish that sorts any keys.
static wide_shape with_splitters(const gpu_plan *plan, const pass_context *passes, wide_shape fitted) {
    const uint64_t capacity = finish_capacity(passes, fitted.finish);
    const uint64_t digits = 2 * divide_up(fitted.length * plan->tuning->wide_slack_percent, 100 * capacity);
    if (digits >=
            min_of((uint64_t)most_pass_threads(plan, passes) * WIDE_GROUP, plan->tuning->wide_split_digits) ||
        capacity > (uint64_t)fitted.finish.threads * ITEMS_PER_THREAD)
        return fitted;
    wide_shape shape = fitted;
    shape.split_digits = (uint32_t)digits;
    choose_tile(plan, passes, &shape);
    const uint64_t items_size = passes_items(passes) * (passes->task->order.width + passes->value_width);
    const bool table_fits =
        wide_run_entries(passes, &shape) * sizeof(uint16_t) <= items_size / 16 + (2 << 20);
    return table_fits && finish_can_gather(&shape) ? shape : fitted;
}

// Takes the smallest finish whose runs are long enough: several small blocks on a multiprocessor hide each
// other's loads.
static wide_shape fitted_shape(const gpu_plan *plan, const pass_context *passes, uint64_t rows,
                               uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const sort_task *task = passes->task;
    // A little less shared memory leaves much more L1, which is worth a warp.
    const finish_shape roomy = choose_finish(passes, tuning->finish_threads, tuning->pass_shared),
                       full = choose_finish(passes, tuning->finish_threads, tuning->finish_shared);
    const finish_shape small =
        !full.words_threads && roomy.threads + WARP_THREADS >= full.threads ? roomy : full;
    const finish_shape large = choose_finish(passes, tuning->finish_max_threads, tuning->block_shared);
    const struct {
        finish_shape finish;
        uint64_t least_run;  // in bytes
    } choices[] = {
        {{small.threads, 0},
         task->order.width == 4 ? tuning->wide_long_run * (4 + passes->value_width) : UINT32_MAX},
        {small, tuning->wide_run},
        {large, large.words_threads ? tuning->wide_least_run : UINT32_MAX},
    };
    wide_shape found = {0};
    for (size_t i = 0; !found.digits && i < sizeof choices / sizeof *choices; i++)
        found = shape_for_finish(plan, passes,
                                 (wide_shape){.rows = rows, .length = length, .finish = choices[i].finish},
                                 choices[i].least_run);
    return found;
}

// Ragged segments all get as many digits as the longest that the level takes. That is the greatest length at
// which a bundle still has wide_bundle_digits digits. With fewer, the fit would have to count many keys of
// every segment.
static wide_shape ragged_shape(const gpu_plan *plan, const pass_context *passes) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t items = passes->task->length, rows = min_of(passes->max_roots, items / tuning->wide_min);
    if (items < tuning->wide_ragged_min || items > tuning->narrow_limit) return (wide_shape){0};
    for (uint64_t length = items; length >= tuning->wide_min; length -= length / 8) {
        const wide_shape shape = fitted_shape(plan, passes, rows, length);
        if (shape.digits &&
            shape.digit_length * tuning->wide_bundle_digits <= finish_capacity(passes, shape.finish))
            return shape;
    }
    return (wide_shape){0};
}

wide_shape wide_shape_for(const gpu_plan *plan, const pass_context *passes) {
    const sort_task *task = passes->task;
    const bool makes_wide_indices = task->indices.base && passes->value_width != sizeof(uint32_t);
    if (task->order.width < 4 || makes_wide_indices || task->length < plan->tuning->wide_min)
        return (wide_shape){0};
    if (passes->roots.spans) return ragged_shape(plan, passes);
    const wide_shape fitted = fitted_shape(plan, passes, task->rows, task->length);
    return fitted.digits ? with_splitters(plan, passes, fitted) : fitted;
}
