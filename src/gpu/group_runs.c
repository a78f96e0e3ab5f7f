#include "gpu/group_runs.h"

static uint64_t tile_length(const sort_plan *plan) { return plan->tuning->group_threads * MARKS_PER_THREAD; }

mark_table take_marks(sort_plan *plan, uint64_t length) {
    const uint64_t chunks = plan->tuning->group_chunks * plan->queue->limits.multiprocessors;
    mark_table marks = {.cut = cut_chunks(length, length + 1, tile_length(plan), chunks)};
    marks.bits = PLAN_TAKE(plan, uint32_t, length / WARP_THREADS + 1);
    marks.sums = PLAN_TAKE(plan, mark_sum, marks.cut.chunks);
    return marks;
}

block_shape marked_tile_block(const sort_plan *plan, uint64_t shared_size) {
    return group_block(plan,
                       MARKED_TILE_OFFSET + plan->tuning->group_threads * sizeof(uint32_t) + shared_size);
}

void mark_keys(sort_plan *plan, const mark_keys_params *params) {
    plan_launch(plan, KERNEL_mark_keys, group_block(plan, 2 * EXCHANGE_SIZE), params->marks.cut.chunks,
                params);
}

void mark_rows(sort_plan *plan, const ties_params *params) {
    const block_shape block = group_block(plan, 0);
    plan_launch_resident(plan, KERNEL_mark_rows, block, divide_up(params->rows.count, block.threads), params);
}

static bool needs_bins(const sort_plan *plan, const unique_job *job) {
    const uint64_t length = job->rows.count;
    return job->out.inverse && length <= plan->tuning->narrow_limit &&
           length * job->out.index_width > plan->tuning->direct_inverse;
}

column take_sorted_keys(sort_plan *plan, const unique_job *job) {
    const uint32_t width = job->rows.first.order.width;
    const uint64_t size = job->rows.count * (needs_bins(plan, job) ? sizeof(counter64) : width);
    return column_of(arena_take(plan->workspace, size), job->rows.count, width);
}

// A thread serves each window.
static inverse_bins take_bins(sort_plan *plan, uint64_t length) {
    const uint32_t fewest_bits = bit_length((length - 1) / plan->tuning->group_threads);
    inverse_bins bins = {.window_bits = (uint32_t)max_of(plan->tuning->window_bits, fewest_bits)};
    bins.windows = (uint32_t)((length - 1) >> bins.window_bits) + 1;
    bins.filled = PLAN_TAKE(plan, uint32_t, bins.windows + 1);
    return bins;
}

static void scatter_through_bins(sort_plan *plan, const emit_params *runs) {
    const uint64_t threads = plan->tuning->group_threads;
    const uint64_t shared_size = 2 * threads * sizeof(uint32_t) + tile_length(plan) * sizeof(counter64);
    plan_launch(plan, KERNEL_bin_inverse, marked_tile_block(plan, shared_size), runs->marks.cut.chunks, runs);
    plan_launch_resident(plan, KERNEL_scatter_inverse, group_block(plan, 2 * sizeof(uint32_t)),
                         divide_up(runs->marks.cut.length, threads * STREAMED_PER_THREAD), runs);
}

// The gather needs the count and the first indices, asked for or not.
static void take_for_gather(sort_plan *plan, const unique_job *job, group_outputs *out) {
    const bool has_indices =
        out->counts || out->first_indices || out->offsets || out->inverse || out->indices;
    if (!has_indices) out->index_width = job->rows.count <= INT32_MAX ? 4 : 8;
    if (!out->count) out->count = PLAN_TAKE(plan, uint64_t, 1);
    if (!out->first_indices)
        out->first_indices = arena_take(plan->workspace, out->capacity * out->index_width);
}

void emit_runs(sort_plan *plan, const unique_job *job, emit_params runs) {
    const uint64_t length = job->rows.count, threads = plan->tuning->group_threads;
    const bool gathers = job->out.keys && !is_dense_array(&job->rows);
    if (runs.indices.base && needs_bins(plan, job)) {
        runs.bins = take_bins(plan, length);
        // The pairs are written last, so they lie over the sorted keys or over what the gather takes.
        const size_t used = plan->workspace->used;
        runs.bins.pairs =
            runs.keys.base ? (counter64 *)(void *)runs.keys.base : PLAN_TAKE(plan, counter64, length);
        plan->workspace->used = used;
    }
    runs.out = job->out;
    if (gathers) take_for_gather(plan, job, &runs.out);
    const gather_rows_params gather = {job->rows, runs.out};
    if (gathers) runs.out.keys = NULL;

    const uint64_t padding = job->out.padded ? one_wave(plan, job->out.capacity / tile_length(plan), 4) : 0;
    plan_launch(plan, KERNEL_emit_runs, marked_tile_block(plan, tile_length(plan) * sizeof(uint16_t)),
                max_of(runs.marks.cut.chunks, padding), &runs);
    if (gathers) {
        plan_launch(plan, KERNEL_gather_rows, group_block(plan, 0),
                    one_wave(plan, divide_up(job->out.capacity * job->rows.columns, threads), 4), &gather);
    }
    if (runs.bins.pairs) scatter_through_bins(plan, &runs);
}
