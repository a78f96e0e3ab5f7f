#include "gpu/sort/finish/finish.h"

#include "gpu/sort/tile/tile.h"

static block_shape lay_out_keys_only(finish_params *params, uint32_t threads) {
    const uint64_t slots = (uint64_t)threads * ITEMS_PER_THREAD;
    block_shape shape = {threads, 0};
    params->tile.shared.packed = shared_take(&shape, slots * sizeof(uint32_t));
    params->tile.shared.bins = shared_take(&shape, sizeof(uint32_t) * threads * BINS_PER_THREAD);
    params->tile.shared.heads = shared_take(&shape, slots / 8);
    params->tile.shared.cursor = shared_take(&shape, sizeof(tile_cursor));
    params->tile.shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

static uint32_t word_width(const pass_context *passes) {
    return passes->task->order.width + passes->value_width;
}

static block_shape lay_out_words(words_params *params, const pass_context *passes, uint32_t threads) {
    const uint64_t slots = (uint64_t)threads * WORDS_SIZE / word_width(passes);
    block_shape shape = {threads, 0};
    // Padding follows the words, and a stripe of spare slots. Spare bins follow the bins.
    params->shared.words = shared_take(&shape, (slots + (uint64_t)2 * WARP_THREADS) * word_width(passes));
    params->shared.bins = shared_take(&shape, slots / 2 * sizeof(uint16_t) + WARP_THREADS * sizeof(uint32_t));
    params->shared.heads = shared_take(&shape, slots / 8);
    params->shared.cursor = shared_take(&shape, sizeof(words_cursor));
    params->shared.scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

uint32_t finish_words_threads(const pass_context *passes, uint64_t limit, uint64_t shared_size) {
    if (passes->source.values.base || word_width(passes) > sizeof(uint64_t)) return 0;
    uint32_t threads = (uint32_t)limit;
    words_params unused;
    while (lay_out_words(&unused, passes, threads).shared_size > shared_size) threads -= WARP_THREADS;
    return threads;
}

// finish_words.cu aligns its slots with the output, which can cost it a stripe of them.
uint32_t finish_capacity(const pass_context *passes, finish_shape shape) {
    return shape.words_threads ? shape.words_threads * WORDS_SIZE / word_width(passes) - WARP_THREADS
                               : shape.threads * ITEMS_PER_THREAD;
}

bundle_params finish_begin(gpu_plan *plan, pass_context *passes, finish_job *job, uint64_t bundle_length) {
    const uint32_t capacity = finish_capacity(passes, job->shape),
                   piece_length = job->shape.threads * ITEMS_PER_THREAD;
    // finish_keys.cu lists again only the bundles of a segment's zeros and NaNs.
    const uint64_t listed_again = job->shape.words_threads ? job->max_buckets : 2 * job->max_segments;
    const uint64_t max_tiles = job->max_buckets + passes_items(passes) / piece_length + listed_again;
    job->bundle = (bundle_params){
        .order = passes->task->order,
        .capacity = capacity,
        .bundle_length = (uint32_t)min_of(capacity, bundle_length),
        .piece_length = piece_length,
        .sorts_at_back = finishes_keys_only(passes) || job->shape.words_threads,
        .copies_at_back = finishes_keys_only(passes) && !job->shape.words_threads,
        .list = {PLAN_TAKE(plan, bucket_tile, max_tiles), passes_take_zeroed(passes, 2 * sizeof(uint32_t)),
                 (uint32_t)max_tiles},
        .oversized = passes->oversized,
    };
    return job->bundle;
}

static void finish_by_words(gpu_plan *plan, const pass_context *passes, const finish_job *job) {
    words_params params = {.order = passes->task->order,
                           .source = passes->scratch,
                           .target = passes->target,
                           .index_shift = 32 - bit_length(passes->task->length),
                           .list = job->bundle.list,
                           .runs = job->runs,
                           .declined = job->declined,
                           .unsorted = passes->oversized};
    const block_shape block = lay_out_words(&params, passes, job->shape.words_threads);
    const kernel_id kernel = passes->value_width
                                 ? KERNEL_finish_words_indexed
                                 : by_width(passes->task, KERNEL_finish_words_32, KERNEL_finish_words_64);
    // A block loads its next bundle while it sorts the present one, so the grid has only the blocks that run
    // at once. The registers allow 1024 threads a multiprocessor.
    const uint64_t at_once = (uint64_t)plan->queue->limits.multiprocessors * (1024 / block.threads);
    // A multiprocessor divides L1 and shared memory anew only when it is idle. Chained to a pass with
    // indices, a few blocks would inherit its small L1, and hold up the launch.
    if (passes->value_width) plan->chained = false;
    plan_launch_resident(plan, kernel, block, min_of(at_once, job->max_buckets), &params);
}

void finish_bundles(gpu_plan *plan, const pass_context *passes, const finish_job *job) {
    const uint32_t threads = job->shape.threads;
    finish_params params = {
        .tile = {.order = passes->task->order,
                 .source = passes->scratch,
                 .target = passes->target,
                 .prefetches = plan->tuning->prefetches},
        .list = job->bundle.list,
        .tail_blocks = passes_tail_blocks(plan, passes),
        .standby = passes->declined,
        .declined = job->declined,
        .runs = job->runs,
        .survey = job->survey,
        .oversized = passes->spare,
    };
    const kernel_id kernel = by_width(passes->task, KERNEL_finish_32, KERNEL_finish_64);
    // Two neighbouring bundles together exceed the bundle length.
    const uint64_t most = min_of(params.list.capacity,
                                 2 * passes_items(passes) / job->bundle.bundle_length + job->max_segments);
    const uint64_t tiles = job->likely_tiles ? job->likely_tiles : most;
    if (!job->bundle.sorts_at_back) {
        passes_launch(plan, passes, kernel, lay_out_tile(&params.tile, threads), tiles, &params);
        return;
    }
    if (job->shape.words_threads) {
        finish_by_words(plan, passes, job);
    } else {
        // These tiles take little time, so a block takes several, and looks ahead from one to the next.
        const uint64_t blocks =
            min_of(tiles, max_of(tiles / 6, (uint64_t)8 * plan->queue->limits.multiprocessors));
        passes_launch(plan, passes, KERNEL_finish_keys, lay_out_keys_only(&params, threads), blocks, &params);
    }
    // finish_keys.cu hands back only floats.
    if (job->bundle.copies_at_back && passes->task->order.kind != KEY_FLOAT) return;
    if (job->may_be_uneven && job->shape.words_threads) {
        passes_launch(plan, passes, kernel, lay_out_tile(&params.tile, threads), tiles, &params);
        return;
    }
    params.tail_blocks = 0;
    plan_launch_resident(plan, kernel, lay_out_tile(&params.tile, threads), tiles, &params);
}
