#include "gpu/sort/wide/wide.h"

#include "gpu/sort/survey/survey.h"
#include "gpu/sort/tile/tile.h"
#include "gpu/sort/wide/params.h"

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

// Two digits for each gap between splitters. A tree of at least a vector has room for one fewer splitter.
static uint32_t tree_depth(const wide_shape *shape) {
    return shape->split_digits ? (uint32_t)max_of(bit_length(shape->split_digits / 2 - 1), 2) : 0;
}

static uint64_t tree_size(const pass_context *passes, const wide_shape *shape) {
    return shape->split_digits ? (uint64_t)passes->task->order.width << tree_depth(shape) : 0;
}

static uint64_t run_table_entries(const pass_context *passes, const wide_shape *shape) {
    return passes->task->rows * divide_up(passes->task->length, shape->tile_length) *
           wide_groups(wide_most_digits(shape)) * WIDE_GROUP;
}

// Origins have room of their own where they become indices, which are then written while the keys leave.
static block_shape lay_out_pass(wide_pass_params *params, const pass_context *passes,
                                const wide_shape *shape) {
    const uint32_t payload_width = passes->source.values.width;
    block_shape block = {pass_threads(passes, shape), 0};
    params->shared.items =
        shared_take(&block, (uint64_t)shape->tile_length * max_of(passes->task->order.width, payload_width));
    params->shared.origins = passes->value_width ? shared_take(&block, shape->tile_length * sizeof(uint16_t))
                                                 : params->shared.items;
    params->shared.counters = shared_take(
        &block, (wide_groups(wide_most_digits(shape)) * WIDE_GROUP + WARP_THREADS) * sizeof(uint32_t));
    params->shared.table =
        shared_take(&block, max_of(shape->cells * sizeof(uint32_t), tree_size(passes, shape)));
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
    shape->cells = (uint32_t)tuning->wide_cells / (passes->task->length < tuning->wide_all_cells ? 2 : 1);
    wide_pass_params unused;
    if (lay_out_pass(&unused, passes, shape).shared_size > tuning->block_shared)
        shape->cells = (uint32_t)tuning->wide_cells / 2;
    while (shape->tile_length > warp_slots &&
           lay_out_pass(&unused, passes, shape).shared_size > tuning->block_shared)
        shape->tile_length -= warp_slots;

    const uint64_t rows = passes->task->rows, blocks = plan->queue->limits.multiprocessors;
    const uint64_t tiles =
        round_up(rows * divide_up(passes->task->length, shape->tile_length), blocks) / rows;
    shape->tile_length = (uint32_t)round_up(divide_up(passes->task->length, tiles), warp_slots);
}

static bool gathers(const pass_context *passes, const wide_shape *shape) {
    return !shape->finish.words_threads || divide_up(passes->task->length, shape->tile_length) <=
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
        const uint64_t digits = divide_up(passes->task->length, shape.digit_length);
        if (digits >= (uint64_t)most_pass_threads(plan, passes) * WIDE_GROUP) continue;
        shape.digits = (uint32_t)digits;
        choose_tile(plan, passes, &shape);
        const uint64_t digit_run = shape.tile_length * item_size / digits;
        if (gathers(passes, &shape) && digit_run * each >= least_run &&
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
    const uint64_t digits =
        2 * divide_up(passes->task->length * plan->tuning->wide_slack_percent, 100 * capacity);
    if (digits >=
            min_of((uint64_t)most_pass_threads(plan, passes) * WIDE_GROUP, plan->tuning->wide_split_digits) ||
        capacity > (uint64_t)fitted.finish.threads * ITEMS_PER_THREAD)
        return fitted;
    wide_shape shape = fitted;
    shape.split_digits = (uint32_t)digits;
    choose_tile(plan, passes, &shape);
    const uint64_t items_size = passes_items(passes) * (passes->task->order.width + passes->value_width);
    const bool table_fits =
        run_table_entries(passes, &shape) * sizeof(uint16_t) <= items_size / 16 + (2 << 20);
    return table_fits && gathers(passes, &shape) ? shape : fitted;
}

// Takes the smallest finish whose runs are long enough: several small blocks on a multiprocessor hide each
// other's loads.
wide_shape wide_shape_for(const gpu_plan *plan, const pass_context *passes) {
    const gpu_tuning *tuning = plan->tuning;
    const sort_task *task = passes->task;
    const bool makes_wide_indices = task->indices.base && passes->value_width != sizeof(uint32_t);
    if (passes->roots.spans || task->order.width < 4 || makes_wide_indices || task->length < tuning->wide_min)
        return (wide_shape){0};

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
        found =
            shape_for_finish(plan, passes, (wide_shape){.finish = choices[i].finish}, choices[i].least_run);
    return found.digits ? with_splitters(plan, passes, found) : found;
}

static wide_level take_level(gpu_plan *plan, pass_context *passes, const wide_shape *shape) {
    const sort_task *task = passes->task;
    wide_level level = {.order = task->order,
                        .input = passes->source.keys,
                        .wanted = task->wanted,
                        .rows = (uint32_t)task->rows,
                        .length = (uint32_t)task->length,
                        .tiles = (uint32_t)divide_up(task->length, shape->tile_length),
                        .tile_length = shape->tile_length,
                        .fitted_digits = shape->digits,
                        .split_digits = shape->split_digits,
                        .most_digits = wide_most_digits(shape),
                        .depth = tree_depth(shape),
                        .cell_count = shape->cells};
    level.state = passes_take_zeroed(passes, sizeof(wide_state));
    level.maps = PLAN_TAKE(plan, key_map, task->rows);
    level.cells = PLAN_TAKE(plan, uint32_t, task->rows * shape->cells);
    level.splitters = arena_take(plan->workspace, task->rows * tree_size(passes, shape));
    level.starts = PLAN_TAKE(plan, uint32_t, task->rows * (level.most_digits + 1));
    level.runs = PLAN_TAKE(plan, uint16_t, run_table_entries(passes, shape));
    return level;
}

// With c keys counted for a digit, its size is off by about 1 / sqrt(c). The room that a block has beyond the
// digit must absorb several such errors. A few more keys cover the long tail of small counts.
static uint64_t keys_to_count(const gpu_plan *plan, const pass_context *passes, const wide_shape *shape) {
    const uint64_t length = shape->digit_length, room = finish_capacity(passes, shape->finish) - length;
    const uint64_t sigmas = plan->tuning->wide_sigmas;
    return shape->digits * (sigmas * sigmas * length * length / (room * room) + sigmas);
}

static size_t sums_size(const gpu_plan *plan, const sort_task *task) {
    return task->rows * (plan->tuning->wide_cells + 1) * sizeof(uint32_t);
}

size_t wide_zeroed_size(const gpu_plan *plan, const sort_task *task) {
    return task->length < plan->tuning->wide_min ? 0 : sums_size(plan, task) + sizeof(counter64);
}

// A key that would fill a block has samples * capacity / length copies in the sample, and from three on it
// can be told. Lighter keys repeat there by chance, in proportion to their weight, and do harm once they fill
// the room that a block has beyond a digit.
static void set_limits(wide_fit_params *params, const gpu_tuning *tuning, uint64_t capacity,
                       uint64_t digit_length, uint64_t counted) {
    const uint64_t samples = params->level.cell_count / FIT_CELLS_PER_THREAD, length = params->level.length;
    const uint32_t leave = tuning->wide_takes_any && !params->level.split_digits ? INT32_MAX / 2 : 0;
    params->most_alike = leave + (uint32_t)samples / 8;
    params->most_repeats =
        leave + (uint32_t)(min_of(samples * samples * (capacity - digit_length) / length, samples) / 8);
    params->heavy_copies = leave + (uint32_t)max_of(samples * capacity / length, 3);
    params->fewest_groups = leave ? 0 : (uint32_t)(length * 4 / 3 / (capacity - digit_length));
    params->blockful = leave + (uint32_t)(counted * capacity / length) + 4;
    const uint64_t harmful_lump = counted * (capacity - digit_length) / length / 3;
    params->per_square = leave ? 0 : (float)ROUGH / (float)(counted * (2 + harmful_lump));
}

// Joining the counts of several blocks takes about as long as a few more rounds of one.
static void fit_digits(gpu_plan *plan, pass_context *passes, const wide_shape *shape, const wide_level *level,
                       wide_sample sample) {
    const gpu_tuning *tuning = plan->tuning;
    const uint32_t threads = shape->cells / FIT_CELLS_PER_THREAD;
    const uint64_t rounds = divide_up(keys_to_count(plan, passes, shape), threads * FIT_PER_THREAD);
    const uint64_t blocks_a_row = max_of(plan->queue->limits.multiprocessors / level->rows, 1);
    wide_fit_params params = {
        .level = *level, .sample = sample, .survey = passes_foresee_survey(plan, passes)};
    params.rounds = (uint32_t)(rounds <= tuning->wide_own_rounds ? rounds : divide_up(rounds, blocks_a_row));
    params.parts = (uint32_t)divide_up(rounds, params.rounds);
    const uint64_t counted = (uint64_t)params.parts * params.rounds * threads * FIT_PER_THREAD;
    params.sample_share = (level->length - NEIGHBOUR_DISTANCE) / threads;
    params.stripe_share = (uint32_t)(UINT32_MAX / (counted / WARP_THREADS));
    // One unit short of all the digits, so that the last place stays within the last digit.
    params.units = (shape->digits << (32 - CELL_WIDTH_BITS - bit_length(shape->digits))) - 1;
    set_limits(&params, tuning, finish_capacity(passes, shape->finish), shape->digit_length, counted);
    if (level->rows * params.parts > 1 || !shape->split_digits) {
        params.sums = passes_take_zeroed(passes, (size_t)level->rows * (shape->cells + 1) * sizeof(uint32_t));
        passes_zero(plan, passes);
    } else {
        // No other block of the launch uses a counter, so the first can clear them, which spares the fill's
        // launch.
        params.to_zero = (uint32_t *)(void *)passes->zeroed;
        params.words_to_zero =
            (uint32_t)((passes->zeroed_size - sums_size(plan, passes->task)) / sizeof(uint32_t));
        passes->is_zeroed = true;
    }

    block_shape block = {threads, 0};
    params.shared.counts = shared_take(&block, shape->cells * sizeof(uint32_t));
    params.shared.samples = shared_take(&block, (uint64_t)block.threads * level->order.width);
    params.shared.owners = shared_take(&block, shape->cells * sizeof(uint32_t));
    params.shared.map = shared_take(&block, sizeof(key_map));
    params.shared.scan_storage = shared_take(&block, SCAN_STORAGE_SIZE);
    block.shared_size = (uint32_t)max_of(block.shared_size, (uint64_t)2 * sample.length * level->order.width);
    plan_launch_each(plan, by_width(passes->task, KERNEL_wide_fit_32, KERNEL_wide_fit_64), block,
                     (uint64_t)level->rows * (params.parts + sample.batches), &params);
}

static wide_sample take_sample(gpu_plan *plan, const sort_task *task, const wide_shape *shape) {
    wide_sample sample = {.length = shape->cells / FIT_CELLS_PER_THREAD * SAMPLES_PER_THREAD};
    sample.batches =
        (uint32_t)divide_up(shape->split_digits / 2 * plan->tuning->wide_gap_samples, sample.length);
    sample.ordered_keys =
        arena_take(plan->workspace, task->rows * sample.batches * sample.length * task->order.width);
    return sample;
}

static void choose_splitters(gpu_plan *plan, const pass_context *passes, const wide_level *level,
                             wide_sample sample) {
    const sort_task *task = passes->task;
    wide_split_params params = {*level, sample, survey_params_of(task, false, passes->survey)};
    params.survey.is_told = true;
    const uint64_t blocks =
        (uint64_t)(passes->survey ? SURVEY_BLOCKS : 1) * plan->queue->limits.multiprocessors;
    plan_launch_each(plan, by_width(task, KERNEL_wide_split_32, KERNEL_wide_split_64),
                     (block_shape){SURVEY_THREADS, SCAN_STORAGE_SIZE},
                     task->rows * max_of(blocks / task->rows, 1), &params);
}

static void pass_tiles(gpu_plan *plan, const pass_context *passes, const wide_shape *shape,
                       const wide_level *level, kernel_id kernel) {
    wide_pass_params params = {.level = *level, .payload = passes->source.values, .target = passes->scratch};
    if (!passes->value_width) params.target.values = (column){0};
    const block_shape block = lay_out_pass(&params, passes, shape);
    plan_launch_resident(plan, kernel, block, (uint64_t)level->rows * level->tiles, &params);
}

const uint32_t *wide_sort(gpu_plan *plan, pass_context *passes, const wide_shape *shape) {
    wide_level level = take_level(plan, passes, shape);
    const wide_sample sample = take_sample(plan, passes->task, shape);
    fit_digits(plan, passes, shape, &level, sample);
    pass_tiles(plan, passes, shape, &level, by_width(passes->task, KERNEL_wide_pass_32, KERNEL_wide_pass_64));
    if (shape->split_digits) {
        level.survey = passes->survey;
        choose_splitters(plan, passes, &level, sample);
        pass_tiles(plan, passes, shape, &level,
                   by_width(passes->task, KERNEL_wide_split_pass_32, KERNEL_wide_split_pass_64));
    }

    finish_job finish = {.shape = shape->finish,
                         .runs = level.runs,
                         .likely_tiles = passes_items(passes) * (shape->split_digits ? 6 : 5) / 4 /
                                             finish_capacity(passes, shape->finish) +
                                         level.rows,
                         .declined = shape->split_digits ? NULL : &level.state->declined,
                         .may_cluster = shape->split_digits,
                         .max_buckets = (uint64_t)level.rows * level.most_digits,
                         .max_segments = level.rows};
    const wide_bundle_params params = {
        .level = level,
        .bundle = finish_begin(plan, passes, &finish, UINT32_MAX),
        .ranges = (uint32_t)divide_up(level.most_digits, MAX_DIGITS),
        .most_oversized = passes_items(passes) * plan->tuning->wide_oversized_percent / 100};
    plan_launch_each(plan, KERNEL_wide_bundle, (block_shape){MAX_DIGITS, BUNDLE_SHARED_SIZE},
                     (uint64_t)level.rows * params.ranges, &params);
    finish_bundles(plan, passes, &finish);
    return finish.declined;
}
