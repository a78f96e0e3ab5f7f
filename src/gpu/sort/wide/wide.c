#include "gpu/sort/wide/wide.h"

#include "gpu/sort/survey/survey.h"

static wide_level take_level(gpu_plan *plan, pass_context *passes, const wide_shape *shape) {
    const sort_task *task = passes->task;
    wide_level level = {.order = task->order,
                        .input = passes->source.keys,
                        .wanted = task->wanted,
                        .rows = (uint32_t)shape->rows,
                        .length = (uint32_t)shape->length,
                        .tiles = (uint32_t)divide_up(shape->length, shape->tile_length),
                        .ragged = passes->wide_roots.list,
                        .tile_length = shape->tile_length,
                        .fitted_digits = shape->digits,
                        .split_digits = shape->split_digits,
                        .most_digits = wide_most_digits(shape),
                        .depth = wide_tree_depth(shape),
                        .cell_count = shape->cells};
    level.state = passes_take_zeroed(passes, sizeof(wide_state));
    level.maps = PLAN_TAKE(plan, key_map, shape->rows);
    level.cells = PLAN_TAKE(plan, uint32_t, shape->rows * shape->cells);
    level.starts = PLAN_TAKE(plan, uint32_t, shape->rows * (level.most_digits + 1));
    if (passes->roots.spans) level.listed_tiles = PLAN_TAKE(plan, wide_tile, wide_most_tiles(passes, shape));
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

// A key that would fill a block has samples * capacity / length copies in the sample, and can be recognised
// from three copies on. Lighter keys repeat in the sample by chance, in proportion to their weight. They do
// harm once they fill the room that a block has beyond one digit.
static void set_limits(wide_fit_params *params, const gpu_tuning *tuning, uint64_t capacity,
                       uint64_t digit_length, uint64_t counted) {
    const uint64_t samples = params->level.cell_count / FIT_CELLS_PER_THREAD, length = params->level.length;
    // Tests raise the limits out of reach.
    const uint32_t lift = tuning->wide_takes_any && !params->level.split_digits ? INT32_MAX / 2 : 0;
    params->most_alike = lift + (uint32_t)samples / 8;
    params->most_repeats =
        lift + (uint32_t)(min_of(samples * samples * (capacity - digit_length) / length, samples) / 8);
    params->heavy_copies = lift + (uint32_t)max_of(samples * capacity / length, 3);
    params->fewest_groups = lift ? 0 : (uint32_t)(length * 4 / 3 / (capacity - digit_length));
    params->most_at_ends = lift + (uint32_t)(counted * capacity / length) + 4;
    // Lumps of this many counted keys would overflow buckets. Where splitters can take over, the fit declines
    // any lumps that chance cannot explain.
    const uint64_t harmful_lump =
        params->level.split_digits ? 0 : counted * (capacity - digit_length) / length / 3;
    params->per_square = lift ? 0 : (float)ROUGH / (float)(counted * (2 + harmful_lump));
}

// Joining the counts of several blocks takes about as long as a few more rounds of one.
static void fit_digits(gpu_plan *plan, pass_context *passes, const wide_shape *shape, const wide_level *level,
                       wide_sample sample) {
    const gpu_tuning *tuning = plan->tuning;
    const uint32_t threads = shape->cells / FIT_CELLS_PER_THREAD;
    const uint64_t rounds = divide_up(keys_to_count(plan, passes, shape), threads * FIT_PER_THREAD);
    const uint64_t blocks_a_row =
        passes->roots.spans ? 1 : max_of(plan->queue->limits.multiprocessors / level->rows, 1);
    wide_fit_params params = {.level = *level, .sample = sample, .survey = passes_reserve_survey(passes)};
    params.rounds = (uint32_t)(rounds <= tuning->wide_own_rounds ? rounds : divide_up(rounds, blocks_a_row));
    params.parts = (uint32_t)divide_up(rounds, params.rounds);
    const uint64_t counted = (uint64_t)params.parts * params.rounds * threads * FIT_PER_THREAD;
    params.stripe_share = (uint32_t)(UINT32_MAX / (counted / WARP_THREADS));
    // NaNs take a digit at one end. The others end a unit early, so that the last place stays within its
    // digit.
    const uint32_t digit = 1u << (32 - CELL_WIDTH_BITS - bit_length(shape->digits));
    const bool has_nans = level->order.kind == KEY_FLOAT,
               nans_lead = has_nans && level->order.ordered_nan < level->order.sign;
    params.units = (shape->digits - has_nans) * digit - 1;
    params.first_unit = nans_lead ? digit : 0;
    params.nan_unit = nans_lead ? 0 : (shape->digits - 1) * digit;
    set_limits(&params, tuning, finish_capacity(passes, shape->finish), shape->digit_length, counted);
    if (level->rows * params.parts > 1 || !shape->split_digits) {
        if (params.parts > 1) params.sums = passes_take_zeroed(passes, sums_size(plan, passes->task));
        passes_zero(plan, passes);
    } else {
        // No other block of the launch uses a counter, so the first can clear them, which spares the fill's
        // launch. No later kernel may then read one before its wait, as has_declined() does.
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
    params.shared.batch = shared_take(&block, (uint64_t)2 * sample.length * level->order.width);
    const uint64_t blocks = (uint64_t)level->rows * (params.parts + sample.batches);
    plan_launch_each(plan, by_width(passes->task, KERNEL_wide_fit_32, KERNEL_wide_fit_64), block, blocks,
                     &params);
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
    params.survey.has_early_flags = true;
    const uint64_t blocks = (uint64_t)SURVEY_BLOCKS * plan->queue->limits.multiprocessors;
    plan_launch_each(plan, by_width(task, KERNEL_wide_split_32, KERNEL_wide_split_64),
                     (block_shape){SURVEY_THREADS, SCAN_STORAGE_SIZE},
                     task->rows * max_of(blocks / task->rows, 1), &params);
}

static void pass_tiles(gpu_plan *plan, const pass_context *passes, const wide_shape *shape,
                       const wide_level *level, kernel_id kernel) {
    wide_pass_params params = {.level = *level,
                               .payload = passes->source.values,
                               .target = passes->scratch,
                               .in_bulk = plan->tuning->wide_bulk_stores};
    if (!passes->value_width) params.target.values = (column){0};
    const block_shape block = wide_lay_out_pass(&params, passes, shape);
    plan_launch_resident(plan, kernel, block, wide_most_tiles(passes, shape), &params);
}

listed_lengths wide_take_roots(gpu_plan *plan, pass_context *passes, const wide_shape *shape) {
    const span_list list = {PLAN_TAKE(plan, span, shape->rows), passes_take_zeroed(passes, sizeof(counter64)),
                            shape->tile_length};
    return (listed_lengths){list, plan->tuning->wide_min, shape->length};
}

wide_fit wide_fit_digits(gpu_plan *plan, pass_context *passes, const wide_shape *shape) {
    const wide_level level = take_level(plan, passes, shape);
    const wide_sample sample = take_sample(plan, passes->task, shape);
    fit_digits(plan, passes, shape, &level, sample);
    return (wide_fit){level, sample};
}

void wide_sort(gpu_plan *plan, pass_context *passes, const wide_shape *shape, const wide_fit *fit) {
    wide_level level = fit->level;
    level.runs = PLAN_TAKE(plan, uint16_t, wide_run_entries(passes, shape));
    pass_tiles(plan, passes, shape, &level, by_width(passes->task, KERNEL_wide_pass_32, KERNEL_wide_pass_64));
    if (shape->split_digits) {
        level.survey = passes->survey;
        level.splitters = arena_take(plan->workspace, shape->rows * wide_tree_size(passes, shape));
        level.special_digits = PLAN_TAKE(plan, float_digits, shape->rows);
        choose_splitters(plan, passes, &level, fit->sample);
        pass_tiles(plan, passes, shape, &level,
                   by_width(passes->task, KERNEL_wide_split_pass_32, KERNEL_wide_split_pass_64));
    }

    finish_job finish = {.shape = shape->finish,
                         .runs = level.runs,
                         .likely_tiles = passes_items(passes) * (shape->split_digits ? 6 : 5) / 4 /
                                             finish_capacity(passes, shape->finish) +
                                         level.rows,
                         .declined = shape->split_digits ? NULL : &level.state->declined,
                         .may_be_uneven = shape->split_digits,
                         .max_buckets = wide_most_bundles(passes, shape),
                         .max_segments = level.rows};
    // Only rows have partition levels standing by behind the level.
    const bool may_take_back = !shape->split_digits && !passes->roots.spans;
    const wide_bundle_params params = {
        .level = level,
        .bundle = finish_begin(plan, passes, &finish, UINT32_MAX),
        .ranges = (uint32_t)divide_up(level.most_digits, MAX_DIGITS),
        .most_oversized =
            may_take_back ? passes_items(passes) * plan->tuning->wide_oversized_percent / 100 : 0};
    plan_launch_each(plan, KERNEL_wide_bundle, (block_shape){MAX_DIGITS, BUNDLE_SHARED_SIZE},
                     (uint64_t)level.rows * params.ranges, &params);
    finish_bundles(plan, passes, &finish);
}
