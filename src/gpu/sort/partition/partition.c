#include "gpu/sort/partition/partition.h"

#include "gpu/sort/finish/finish.h"
#include "gpu/sort/partition/params.h"
#include "gpu/sort/tile/tile.h"

enum { CLUMP_BITS = 2 };  // 2^this neighbouring keys of up to 8 bytes mostly share a sector

typedef struct partition_shape {
    uint32_t levels;                        // 0: the segments are too long
    uint32_t pass_threads, gather_threads;  // of the first level, and of the later ones
    uint32_t max_digits;
    uint32_t finish_threads;
    uint32_t clump_bits;
} partition_shape;

// A level's tables, with upper bounds on what the device will put in them.
typedef struct level {
    level_tables tables;
    split_params split;
    item_columns items;  // where its pass leaves them
    bool may_halve;
    uint64_t max_segments, max_buckets, max_tiles;
} level;

static uint64_t block_capacity(const partition_shape *shape) {
    return (uint64_t)shape->finish_threads * ITEMS_PER_THREAD;
}

static uint64_t pass_tile_length(const pass_context *passes, uint32_t threads) {
    const bool keys_only = !passes->value_width && register_width(passes->task) == 4;
    return (uint64_t)threads * (keys_only ? KEYS_ONLY_PER_THREAD : ITEMS_PER_THREAD);
}

static block_shape lay_out_pass(partition_params *params, const gpu_plan *plan, const pass_context *passes,
                                uint32_t threads, bool loads_values) {
    const uint64_t slots = pass_tile_length(passes, threads);
    const uint64_t replicas = passes->value_width ? 0 : (uint64_t)1 << plan->tuning->replica_bits;
    block_shape shape = {threads, 0};
    params->shared.keys = shared_take(&shape, slots * register_width(passes->task));
    params->shared.values = shared_take(&shape, loads_values ? slots * passes->value_width : 0);
    params->shared.counters =
        shared_take(&shape, max_of(replicas, round_up(threads / WARP_THREADS, WARPS_AT_ONCE)) * MAX_DIGITS *
                                sizeof(uint32_t));
    params->shared.cells = shared_take(&shape, (uint64_t)MAX_DIGITS * CELLS_PER_DIGIT);
    params->shared.splitters = shared_take(&shape, (uint64_t)SPLITTER_ENTRIES * register_width(passes->task));
    params->shared.segment = shared_take(&shape, sizeof(level_segment));
    params->shared.heads = shared_take(&shape, slots / 8);
    params->shared.cursor = shared_take(&shape, sizeof(tile_cursor));
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

static uint32_t choose_pass_threads(const gpu_plan *plan, const pass_context *passes, uint64_t pass_shared) {
    uint32_t threads = (uint32_t)plan->tuning->partition_threads;
    partition_params unused;
    while (lay_out_pass(&unused, plan, passes, threads, true).shared_size > pass_shared)
        threads -= WARP_THREADS;
    const bool leaves_gpu_idle =
        passes_items(passes) < plan->queue->limits.multiprocessors * pass_tile_length(passes, threads);
    return leaves_gpu_idle ? (uint32_t)min_of(threads, MAX_DIGITS) : threads;
}

// A gather waits longer than a plain load, so a third block repays shorter tiles, where three fit.
static uint32_t choose_gather_threads(const gpu_plan *plan, const pass_context *passes, uint32_t most) {
    const uint32_t threads = (uint32_t)min_of(most, plan->tuning->gather_threads);
    partition_params unused;
    const uint64_t size = lay_out_pass(&unused, plan, passes, threads, true).shared_size;
    return 3 * size <= 2 * plan->tuning->pass_shared ? threads : most;
}

// The most samples that a split's block can sort: a power of two.
static uint64_t most_samples(const gpu_plan *plan, const sort_task *task) {
    const uint64_t tables = (uint64_t)MAX_DIGITS * CELLS_PER_DIGIT + (uint64_t)2 * SCAN_STORAGE_SIZE;
    return power_of_two_from(
               (plan->tuning->block_shared - tables) / (register_width(task) + sizeof(uint32_t)) + 1) /
           2;
}

// The longest segment that this many levels bring down to buckets that very seldom overflow a block.
static uint64_t reach(const gpu_plan *plan, const partition_shape *shape, uint32_t levels) {
    uint64_t length = block_capacity(shape) * 100;
    while (levels--) length *= shape->max_digits;
    return min_of(length / plan->tuning->slack_percent, plan->tuning->narrow_limit);
}

// Takes the first size of block that serves. Smaller ones leave more L1 to the loads in flight, and two of
// them overlap their loads and their sorting. Ragged segments are mostly far shorter than the array, so the
// largest block would seldom save them a level.
static bool choose_finish(const gpu_plan *plan, const pass_context *passes, partition_shape *shape) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t sizes[] = {tuning->pass_shared, tuning->finish_shared, tuning->block_shared};
    for (size_t i = 0; i < (passes->roots.spans ? 2 : 3); i++) {
        shape->finish_threads =
            tile_threads(passes->task, passes->value_width,
                         i < 2 ? tuning->finish_threads : tuning->finish_max_threads, sizes[i]);
        if (passes->task->length <= reach(plan, shape, shape->levels)) return true;
    }
    return false;
}

// Chooses the fewest levels. A small sort takes its samples in smaller clumps.
static partition_shape shape_within(const gpu_plan *plan, const pass_context *passes, uint64_t pass_shared) {
    const gpu_tuning *tuning = plan->tuning;
    const bool few_samples = passes_items(passes) < tuning->clump_min;
    partition_shape shape = {.pass_threads = choose_pass_threads(plan, passes, pass_shared),
                             .clump_bits = few_samples ? CLUMP_BITS - 1 : CLUMP_BITS};
    shape.gather_threads = choose_gather_threads(plan, passes, shape.pass_threads);
    // A thread serves each digit, and padding takes one.
    shape.max_digits = (uint32_t)min_of(tuning->max_digits, shape.gather_threads - 1);
    for (shape.levels = 1; shape.levels <= MAX_LEVELS; shape.levels++) {
        if (choose_finish(plan, passes, &shape)) return shape;
    }
    return (partition_shape){0};
}

// Wide items can leave a pass too few threads for all its digits. It then takes a larger block where that
// saves a level.
static partition_shape choose_shape(const gpu_plan *plan, const pass_context *passes) {
    const partition_shape small = shape_within(plan, passes, plan->tuning->pass_shared);
    if (small.max_digits == plan->tuning->max_digits || passes->roots.spans) return small;
    const partition_shape large = shape_within(plan, passes, plan->tuning->finish_shared);
    return large.levels < small.levels || !small.levels ? large : small;
}

bool partition_suits(const gpu_plan *plan, const pass_context *passes) {
    return passes->task->order.width > 2 && choose_shape(plan, passes).levels;
}

uint64_t partition_capacity(const gpu_plan *plan, const pass_context *passes) {
    const partition_shape shape = choose_shape(plan, passes);
    return block_capacity(&shape);
}

// The length that a level aims its buckets at. Those that are partitioned again leave room for the sample's
// error, and the two levels of short rows share the digits evenly, which keeps both samples small.
static uint64_t bucket_length(const gpu_plan *plan, const pass_context *passes, const partition_shape *shape,
                              uint32_t levels_below) {
    const uint64_t last = block_capacity(shape) / plan->tuning->buckets_per_block;
    uint64_t length = last;
    for (uint32_t below = 0; below < levels_below; below++) length = length * shape->max_digits * 3 / 4;
    if (shape->levels != 2 || !levels_below || passes->roots.spans) return length;
    return min_of(length, last << (bit_length(passes->task->length / last) + 1) / 2);
}

static void take_tables(gpu_plan *plan, level *self, uint64_t items) {
    const split_params *split = &self->split;
    const uint64_t entries = self->max_buckets + self->max_segments;
    self->tables.segments = PLAN_TAKE(plan, level_segment, self->max_segments);
    self->tables.tiles = PLAN_TAKE(plan, bucket_tile, split->rows ? 0 : self->max_tiles);
    self->tables.runs =
        PLAN_TAKE(plan, uint16_t, (split->max_digits + 1) * (items / split->max_tile_length) + entries);
    self->tables.owners = PLAN_TAKE(plan, uint32_t, entries);
    self->tables.starts = PLAN_TAKE(plan, uint32_t, entries);
    self->tables.bands = PLAN_TAKE(plan, uint32_t, entries);
    self->tables.splitters = PLAN_TAKE(plan, uint64_t, entries);
    self->tables.cells = PLAN_TAKE(plan, uint8_t, entries * CELLS_PER_DIGIT);
}

static block_shape lay_out_split(split_params *params, const gpu_plan *plan, const sort_task *task,
                                 uint64_t segments) {
    const uint64_t samples = power_of_two_from((uint64_t)params->max_digits * params->samples_per_digit);
    // Where all blocks run at once, their latency is the cost, and more threads find the samples sooner.
    const uint64_t blocks_at_once = register_width(task) == 4 ? 2 : 1;  // what the registers allow
    const bool are_few = segments <= blocks_at_once * plan->queue->limits.multiprocessors;
    const uint64_t slots =
        min_of(are_few ? plan->tuning->split_threads * ITEMS_PER_THREAD : 0, most_samples(plan, task));
    block_shape shape = {
        (uint32_t)round_up(max_of(params->max_digits, max_of(samples, slots) / ITEMS_PER_THREAD),
                           WARP_THREADS),
        0};
    // The sort of the samples reads a key for every slot of the block.
    params->shared.samples =
        shared_take(&shape, (uint64_t)register_width(task) * shape.threads * ITEMS_PER_THREAD);
    params->shared.packed = shared_take(&shape, sizeof(uint32_t) * shape.threads * ITEMS_PER_THREAD);
    params->shared.notes = shared_take(&shape, SORT_NOTES_SIZE);
    params->shared.claim = shared_take(&shape, sizeof(split_claim));
    params->shared.band = shared_take(&shape, sizeof(band_storage));
    params->shared.cells = shared_take(&shape, (uint64_t)params->max_digits * CELLS_PER_DIGIT);
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

// Rows all enter at the first level. A ragged segment enters as late as its length allows.
static void size_level(const gpu_plan *plan, const pass_context *passes, const partition_shape *shape,
                       uint32_t depth, const level *parent, level *self) {
    const sort_task *task = passes->task;
    const uint32_t levels_below = shape->levels - 1 - depth;
    split_params params = {
        .order = task->order,
        .input = passes->source.keys,
        .survey = passes->survey,
        .rows = depth || passes->roots.spans ? 0 : task->rows,
        .length = task->length,
        .roots = passes->roots,
        .wide_roots = passes->wide_roots,
        .roots_declined = passes->roots_declined,
        .standby = passes->declined,
        .min_length = passes->roots.spans && levels_below ? reach(plan, shape, levels_below) : 0,
        .max_length = reach(plan, shape, levels_below + 1),
        .bucket_length = (uint32_t)bucket_length(plan, passes, shape, levels_below),
        .max_digits = shape->max_digits,
        .samples_per_digit =
            (uint32_t)(levels_below ? plan->tuning->upper_samples : plan->tuning->samples_per_digit),
        .clump_bits = shape->clump_bits,
        .band_buckets = (uint32_t)plan->tuning->band_buckets,
        .max_tile_length =
            (uint32_t)pass_tile_length(passes, depth ? shape->gather_threads : shape->pass_threads),
    };
    if (!depth)
        params.max_digits = (uint32_t)min_of(
            params.max_digits, max_of(MIN_DIGITS, divide_up(task->length, params.bucket_length)));
    params.samples_per_digit =
        (uint32_t)min_of(params.samples_per_digit, most_samples(plan, task) / params.max_digits);
    const uint64_t roots =
        passes->roots.spans ? min_of(passes->max_roots, task->length / (params.min_length + 1)) : params.rows;
    self->max_segments = parent->max_buckets + roots;
    self->max_buckets = min_of(passes_items(passes) / params.bucket_length + MIN_DIGITS * self->max_segments,
                               self->max_segments * params.max_digits);
    self->max_tiles = passes_items(passes) / params.max_tile_length + self->max_segments;
    self->split = params;
}

static void split_level(gpu_plan *plan, const sort_task *task, const level *parent, const level *self) {
    split_params params = self->split;
    params.parent_keys = parent->items.keys;
    params.parent_may_halve = parent->may_halve;
    params.parent = parent->tables;
    params.level = self->tables;
    const block_shape block = lay_out_split(&params, plan, task, self->max_segments);
    plan_launch_resident(plan, by_width(task, KERNEL_split_32, KERNEL_split_64), block,
                         self->max_segments + parent->max_segments, &params);
}

static void pass_level(gpu_plan *plan, const pass_context *passes, const partition_shape *shape,
                       const level *parent, const level *self) {
    const sort_task *task = passes->task;
    partition_params params = {
        .order = task->order,
        .value_width = passes->value_width,
        .input = passes->source,
        .source = parent->items,
        .target = self->items,
        .survey = passes->survey,
        .source_may_halve = parent->may_halve,
        .target_may_halve = self->may_halve,
        .tail_blocks = passes_tail_blocks(plan, passes),
        .replica_bits = (uint32_t)plan->tuning->replica_bits,
        .prefetches = plan->tuning->prefetches,
        .standby = passes->declined,
        .parent_runs = parent->tables.runs,
        .level = self->tables,
    };
    if (!passes->roots.spans && !parent->tables.counts)
        params.rows =
            cut_segment((uint32_t)task->length, (uint32_t)pass_tile_length(passes, shape->pass_threads));
    const block_shape block = lay_out_pass(
        &params, plan, passes, parent->tables.counts ? shape->gather_threads : shape->pass_threads,
        parent->tables.counts || passes->source.values.base);
    const kernel_id kernel = passes->value_width
                                 ? by_width(task, KERNEL_partition_items_32, KERNEL_partition_items_64)
                                 : by_width(task, KERNEL_partition_keys_32, KERNEL_partition_keys_64);
    passes_launch(plan, passes, kernel, block, self->max_tiles, &params);
}

static void finish_level(gpu_plan *plan, pass_context *passes, const partition_shape *shape,
                         const level *last) {
    finish_job finish = {.shape = {.threads = shape->finish_threads},
                         .runs = last->tables.runs,
                         .survey = passes->survey,
                         .max_buckets = last->max_buckets,
                         .max_segments = last->max_segments};
    // A small sort makes one bundle for each multiprocessor. The extra bucket's length keeps it from making
    // more.
    const uint64_t share =
        passes_items(passes) / plan->queue->limits.multiprocessors + bucket_length(plan, passes, shape, 0);
    const level_bundle_params params = {passes->declined, finish_begin(plan, passes, &finish, share),
                                        last->tables};
    plan_launch_resident(
        plan, KERNEL_bundle_buckets,
        (block_shape){(uint32_t)round_up(shape->max_digits, WARP_THREADS), BUNDLE_SHARED_SIZE},
        last->max_segments, &params);
    finish_bundles(plan, passes, &finish);
}

// A partition pass addresses a column from the row's start, whatever the segment.
static column for_whole_rows(column array, uint64_t length) {
    if (array.base) array.base += length * array.lead;
    array.start_width = (uint16_t)array.width;
    array.lead = 0;
    return array;
}

void partition_sort(gpu_plan *plan, pass_context *passes) {
    const sort_task *task = passes->task;
    const partition_shape shape = choose_shape(plan, passes);
    passes_survey(plan, passes, shape.levels > 1);
    const item_columns spare_rows = {for_whole_rows(passes->spare.keys, task->length),
                                     for_whole_rows(passes->spare.values, task->length)};

    // The finish writes the outputs, so the last level must write the scratch. A pass that reads the input
    // may write over it, tile for tile, as long as its keys keep their width.
    level levels[1 + MAX_LEVELS] = {0};  // the first is the empty parent of the second
    level *const last = &levels[shape.levels];
    for (uint32_t depth = 0; depth < shape.levels; depth++) {
        level *const self = &levels[depth + 1];
        self->tables.counts = passes_take_zeroed(passes, sizeof(level_counts));
        self->items = (shape.levels - depth) % 2 ? passes->scratch : spare_rows;
        self->may_halve = depth || self->items.keys.base != passes->source.keys.base;
        size_level(plan, passes, &shape, depth, self - 1, self);
    }
    // The finish's list takes the place of the tables that it does not read.
    take_tables(plan, last, passes_items(passes));
    const size_t before_upper_tables = plan->workspace->used;
    for (level *self = &levels[1]; self <= last; self++) {
        if (self != last) take_tables(plan, self, passes_items(passes));
        split_level(plan, task, self - 1, self);
        pass_level(plan, passes, &shape, self - 1, self);
    }
    plan->workspace->used = before_upper_tables;
    finish_level(plan, passes, &shape, last);
}
