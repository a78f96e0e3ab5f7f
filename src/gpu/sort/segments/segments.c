#include "gpu/sort/segments/segments.h"

#include "gpu/sort/long_segments.h"
#include "gpu/sort/segments/params.h"
#include "gpu/sort/tile/tile.h"

static const block_shape LISTING_BLOCK = {256, SCAN_STORAGE_SIZE};

// The shared memory of four warps fits every card, even with the widest items. Small segments get two.
enum { TINY_THREADS = 4 * WARP_THREADS };

static void sort_tiny(gpu_plan *plan, const sort_task *task, const segments_params *listing, kernel_id kernel,
                      uint32_t longest) {
    tiny_params params = {
        .order = task->order,
        .items = listing->copy,
        .offsets = listing->offsets,
        .offset_width = listing->offset_width,
        .segments = listing->segments,
        .classes = listing->classes,
    };
    const uint32_t threads = TINY_THREADS * TINY_LENGTH / longest;
    const uint64_t slots = (uint64_t)threads * longest;
    block_shape block = {threads, 0};
    params.shared.keys = shared_take(&block, slots * task->order.width);
    params.shared.values = shared_take(&block, slots * task->source.values.width);
    params.shared.origins = shared_take(&block, slots * sizeof(uint16_t));
    // Small segments are the rarer case, and idle blocks still take time to start.
    const uint64_t waves = longest == TINY_LENGTH ? plan->tuning->segment_waves : 1;
    plan_launch_waves(plan, kernel, block, divide_up(listing->segments, threads), waves, &params);
}

static void sort_on_chip(gpu_plan *plan, const sort_task *task, const segments_params *listing) {
    if (!listing->segments) return;
    sort_tiny(plan, task, listing, by_width(task, KERNEL_tiny_segments_32, KERNEL_tiny_segments_64),
              TINY_LENGTH);
    if (task->length <= TINY_LENGTH) return;
    sort_tiny(plan, task, listing, by_width(task, KERNEL_small_segments_32, KERNEL_small_segments_64),
              SMALL_LENGTH);
    listed_params params = {tile_params_of(task), listing->classes, listing->segments, listing->listed};
    const block_shape short_block = lay_out_tile(&params.tile, listing->network_limit / ITEMS_PER_THREAD);
    plan_launch_resident(plan, by_width(task, KERNEL_short_segments_32, KERNEL_short_segments_64),
                         short_block, listing->segments, &params);
    if (task->length <= listing->network_limit) return;
    const block_shape block = lay_out_tile(&params.tile, listing->capacity / ITEMS_PER_THREAD);
    plan_launch_resident(plan, by_width(task, KERNEL_segments_32, KERNEL_segments_64), block,
                         listing->segments, &params);
}

static bool has_copies(const copy_columns *copy) {
    return copy->indices.base ||
           (copy->target.keys.base && copy->target.keys.base != copy->source.keys.base) ||
           copy->target.values.base != copy->source.values.base;
}

void sort_segments(gpu_plan *plan, const sort_task *task, const sort_job *job) {
    pass_context passes = long_segments_begin(plan, task);
    passes_zero(plan, &passes);
    segments_params listing = {
        .offsets = job->offsets_are_absent ? NULL : job->offsets,
        .offset_width = job->offset_width,
        .segments = job->segments,
        .length = task->length,
        .network_limit = short_tile_threads(plan, task) * ITEMS_PER_THREAD,
        .capacity = tile_threads(task, task->source.values.width, plan->tuning->finish_threads,
                                 plan->tuning->finish_shared) *
                    ITEMS_PER_THREAD,
        .classes = passes_take_zeroed(&passes, sizeof(segment_classes)),
        .listed = PLAN_TAKE(plan, uint64_t, min_of(job->segments, task->length / (TINY_LENGTH + 1))),
        .status_out = job->status_out,
        .copy = {task->source, task->target, task->indices},
    };
    long_segments_take_lists(plan, &passes, min_of(job->segments, task->length / (listing.capacity + 1)),
                             job->algorithm);
    listing.long_segments = passes.roots;
    listing.wide_segments = passes.wide_roots;

    const uint64_t listing_tiles = divide_up(job->segments, LISTING_BLOCK.threads);
    plan_launch_resident(plan, KERNEL_count_segments, LISTING_BLOCK, listing_tiles, &listing);
    plan_launch_resident(plan, KERNEL_list_segments, LISTING_BLOCK, listing_tiles, &listing);
    if (!task->length || !(task->target.keys.base || task->target.values.base || task->indices.base)) return;

    // Passes use the outputs as a buffer, so they come before all else that writes there.
    if (passes.max_roots) sort_long_segments(plan, &passes, job->algorithm);
    sort_on_chip(plan, task, &listing);
    if (has_copies(&listing.copy)) {
        plan_launch_resident(plan, KERNEL_keep_outside, LISTING_BLOCK,
                             divide_up(task->length, (uint64_t)LISTING_BLOCK.threads * ITEMS_PER_THREAD),
                             &listing);
    }
}
