#include "gpu/sort/slices/slices.h"

#include "gpu/sort/slices/params.h"
#include "gpu/sort/tile/tile.h"

enum { MIN_SAMPLES_PER_SLICE = 16, CUTS_PER_TILE = 4 };

typedef struct slice_plan {
    slice_params params;  // with no slices: the method does not suit
    block_shape block;
} slice_plan;

static uint32_t carried_width(const sort_task *task) {
    return task->indices.base ? sizeof(uint32_t) : task->source.values.width;
}

// The samples and their bins are used up before the sort begins, so they lie over its arrays.
static block_shape lay_out(slice_params *params, const sort_task *task, uint32_t threads) {
    block_shape shape = lay_out_tile(&params->sorted.tile, threads), cutting = {threads, 0};
    params->shared.samples = shared_take(&cutting, params->sorted.samples.row_stride * register_width(task));
    params->shared.bins = shared_take(&cutting, (uint64_t)threads * 4 * sizeof(uint32_t));
    params->shared.windows = shared_take(&cutting, (uint64_t)2 * SLICE_WINDOW_SIZE);
    params->shared.ring = shared_take(&cutting, sizeof(ring_storage));
    params->shared.scan_storage = shared_take(&cutting, SCAN_STORAGE_SIZE);
    shape.shared_size = (uint32_t)max_of(shape.shared_size, cutting.shared_size);
    params->shared.cuts = shared_take(&shape, params->sorted.row_tiles * CUTS_PER_TILE * sizeof(uint16_t));
    return shape;
}

static uint64_t tolerance_for(uint64_t tiles) { return tiles / 8 + 4; }

// A slice has at most (step + tolerance + tiles) * stride items, whatever the keys. Rounding adds two
// strides.
static uint64_t spare_strides(uint64_t tiles) { return tiles + tolerance_for(tiles) + 2; }

// As many slices as tiles, with the longest stride for which they fit a block.
static slice_plan plan_cuts(rows_params sorted, const sort_task *task, uint32_t threads) {
    const uint64_t capacity = (uint64_t)threads * ITEMS_PER_THREAD, tiles = sorted.row_tiles,
                   length = sorted.segment_length;
    if (length >= capacity || tiles > threads) return (slice_plan){0};
    const uint64_t stride =
        min_of((capacity - length) / spare_strides(tiles), divide_up(length, MIN_SAMPLES_PER_SLICE));
    if (!stride) return (slice_plan){0};
    sorted.samples.stride = (uint32_t)stride;
    sorted.samples.per_tile = (uint32_t)(sorted.segment_length / stride);
    sorted.samples.per_row = (uint32_t)((tiles - 1) * sorted.samples.per_tile +
                                        (task->length - (tiles - 1) * sorted.segment_length) / stride);
    sorted.samples.row_stride = (uint32_t)round_up(sorted.samples.per_row, 16 / register_width(task));
    const uint64_t places = sorted.samples.per_row + tiles / 2, step = divide_up(places, tiles);
    slice_plan cuts = {{.sorted = sorted,
                        .slices = (uint32_t)divide_up(places, step),
                        .step = (uint32_t)step,
                        .tolerance = (uint32_t)tolerance_for(tiles)},
                       {0}};
    cuts.block = lay_out(&cuts.params, task, threads);
    return cuts;
}

// The smallest block whose threads have few samples each, since every warp repeats the search for the cuts.
static uint32_t choose_threads(const gpu_plan *plan, const rows_params *sorted, uint32_t most) {
    const uint64_t spare = spare_strides(sorted->row_tiles);
    uint64_t threads =
        round_up(max_of(sorted->row_tiles, sorted->segment_length / ITEMS_PER_THREAD + 1), WARP_THREADS);
    while (threads < most &&
           (threads * ITEMS_PER_THREAD - sorted->segment_length) * threads * plan->tuning->slice_samples <
               sorted->length * spare)
        threads += WARP_THREADS;
    return (uint32_t)min_of(threads, most);
}

// Both launches give each multiprocessor about one block.
static slice_plan plan_slices(const gpu_plan *plan, const sort_task *task) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors,
                   capacity = tile_capacity(plan, task);
    if (task->rows * task->length > min_of(tuning->slice_limit, multiprocessors * capacity))
        return (slice_plan){0};
    const uint64_t share =
        min_of(multiprocessors / task->rows, divide_up(task->length, tuning->slice_min_tile));
    const uint64_t tile_length = divide_up(task->length, max_of(share, divide_up(task->length, capacity)));
    rows_params sorted = {
        .tile.order = task->order,
        .tile.source.values.width = carried_width(task),
        .tile.integers_only = has_integers_only(task),
        .wanted = task->wanted,
        .rows = task->rows,
        .length = task->length,
        .row_tiles = divide_up(task->length, tile_length),
        .segment_length = (uint32_t)tile_length,
    };
    const uint64_t cuts_size = round_up(sorted.row_tiles * CUTS_PER_TILE * sizeof(uint16_t), 16);
    const uint32_t threads =
        tile_threads(task, carried_width(task), tuning->finish_max_threads, tuning->block_shared - cuts_size);
    const slice_plan cuts = plan_cuts(sorted, task, choose_threads(plan, &sorted, threads));
    return cuts.block.shared_size <= tuning->block_shared ? cuts : (slice_plan){0};
}

bool slices_suit(const gpu_plan *plan, const sort_task *task) {
    return plan_slices(plan, task).params.slices;
}

void sort_by_slices(gpu_plan *plan, const sort_task *task) {
    slice_plan cuts = plan_slices(plan, task);
    rows_params *const sorted = &cuts.params.sorted;
    sorted->tile.source = take_items(plan, task, carried_width(task));
    sorted->tile.target = task->target;
    sorted->samples.ordered_keys =
        arena_take(plan->workspace, task->rows * sorted->samples.row_stride * register_width(task));
    sorted->samples.counts = PLAN_TAKE(plan, uint16_t, task->rows * sorted->row_tiles * KEY_RING);

    sort_task tiles = *task;
    tiles.target = sorted->tile.source;
    if (task->indices.base) {
        tiles.indices = sorted->tile.source.values;
        tiles.target.values = (column){0};
        sorted->tile.target.values = task->indices;
    }
    sort_and_sample_tiles(plan, &tiles, sorted->segment_length, sorted->samples);
    plan_launch(plan, by_width(task, KERNEL_slices_32, KERNEL_slices_64), cuts.block,
                task->rows * cuts.params.slices, &cuts.params);
}
