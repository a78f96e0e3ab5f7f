// Plans a filter of logits: where the top k ends, where the mass cuts it shorter, and the mask.
#include "gpu/filter/filter.h"

#include "gpu/filter/params.h"
#include "gpu/kth/entries/entries.h"
#include "gpu/kth/kth.h"
#include "gpu/top_k/top_k.h"

enum {
    LIST_SHARE = 8,   // a list holds at most the row over this
    TOP_K_SHARE = 8,  // a top-k finds the candidates only if the row is this many times as long
    PARTS_COST = 3,   // of a logit in parts, over that in a cluster
};

static void cut_into_parts(const gpu_plan *plan, filter_params *params, uint64_t threads,
                           uint64_t most_parts) {
    const array_shape in = params->job.in;
    const uint64_t blocks = plan->queue->limits.multiprocessors * plan->tuning->filter_blocks;
    const uint64_t parts = max_of(min_of(blocks / in.rows, most_parts), 1);
    params->part_length = (uint32_t)round_up(divide_up(in.length, parts), threads * ITEMS_PER_THREAD);
    params->parts = (uint32_t)divide_up(in.length, params->part_length);
}

// The first `count` of each row's sort, or the last of its top k.
static void take_top(gpu_plan *plan, filter_params *params, uint64_t count, void **logits, void **positions) {
    params->top_logits = *logits =
        arena_take(plan->workspace, params->job.in.rows * count * params->job.order.width);
    params->top_positions = *positions = PLAN_TAKE(plan, uint32_t, params->job.in.rows * count);
}

static void find_top_k(gpu_plan *plan, filter_params *params) {
    const filter_job *job = &params->job;
    top_k_job top = {.order = job->order,
                     .in = job->in,
                     .out = {job->in.rows, job->top_k, 1, job->top_k},
                     .keys = job->logits,
                     .index_width = sizeof(uint32_t)};
    params->known = (uint32_t)job->top_k;
    take_top(plan, params, job->top_k, &top.keys_out, &top.indices_out);
    if (plan->status == LANESORT_OK) plan->status = device_top_k(&top, plan->queue, plan->workspace);
    plan->chained = true;
}

static void find_end_of_top_k(gpu_plan *plan, filter_params *params) {
    const filter_job *job = &params->job;
    kth_job end = {.order = job->order,
                   .in = job->in,
                   .out = {job->in.rows, 1, 1, 1},
                   .keys = job->logits,
                   .index_width = sizeof(uint32_t),
                   .places = job->row_top_k ? job->row_top_k : &job->top_k,
                   .count = 1,
                   .place_width = job->row_top_k ? job->top_k_width : sizeof job->top_k,
                   .kind = PLACE_END_OF_PREFIX,
                   .per_row = job->row_top_k != NULL,
                   .on_host = !job->row_top_k};
    take_top(plan, params, 1, &end.keys_out, &end.indices_out);
    const size_t before_scratch = plan->workspace->used;
    plan_kth(plan, &end);
    plan->workspace->used = before_scratch;
}

static void find_cuts_by_parts(gpu_plan *plan, filter_params *params) {
    const uint64_t rows = params->job.in.rows, threads = plan->tuning->sieve_threads;
    const uint64_t bins = PART_BINS_PER_THREAD * threads;
    cut_into_parts(plan, params, threads, threads);
    params->capacity = (uint32_t)min_of(plan->tuning->filter_list, params->job.in.length / LIST_SHARE);
    params->cuts = PLAN_TAKE(plan, uint64_t, rows);
    params->rows = PLAN_TAKE(plan, filter_row, rows);
    params->ranges = PLAN_TAKE(plan, uint64_t, rows * (FILTER_ROUNDS + 1) * params->parts * 2);
    params->counts = PLAN_TAKE(plan, uint32_t, rows * params->parts);
    params->bins = PLAN_TAKE(plan, counter64, rows * FILTER_ROUNDS * bins);
    params->lists = PLAN_TAKE(plan, uint64_t, rows * params->capacity);
    for (params->round = 0;; params->round++) {
        block_shape shape = scanning_shape(&params->shared, threads);
        plan_launch(plan, KERNEL_filter_survey, shape, rows * params->parts, params);
        if (params->round == FILTER_ROUNDS) break;
        params->shared.bins = shared_take(&shape, bins * sizeof(uint64_t));
        plan_launch(plan, KERNEL_filter_weigh, shape, rows * params->parts, params);
    }
    const narrow_grid blocks = {rows, 1, plan->tuning->narrowing_threads, 0};
    launch_narrowing(plan, KERNEL_filter_cut, blocks, sizeof(uint64_t), &params->shared, params);
}

// Parts cost several launches, and more for each logit, but they spread any row over the whole card.
static bool parts_win(const gpu_plan *plan, array_shape in, narrow_grid grid) {
    const uint64_t spread = element_count(in) / plan->queue->limits.multiprocessors;
    return in.length / grid.size > plan->tuning->filter_share + PARTS_COST * spread;
}

lanesort_status device_filter(const filter_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    if (job->status_out) plan_zero(&plan, job->status_out, sizeof *job->status_out);
    if (!has_elements(job->in)) return plan.status;

    filter_params params = {.job = *job};
    if (job->top_k <= min_of(plan.tuning->filter_top_k, job->in.length / TOP_K_SHARE)) {
        find_top_k(&plan, &params);
    } else {
        if (job->row_top_k || job->top_k < job->in.length) find_end_of_top_k(&plan, &params);
        if (job->row_top_p || job->top_p < 1) {
            const narrow_grid grid =
                narrow_grid_for(&plan, KERNEL_filter_rows, job->in.rows, job->in.length, job->order.width);
            if (!parts_win(&plan, job->in, grid)) {
                params.stashed = (uint32_t)grid.stashed;
                launch_narrowing(&plan, KERNEL_filter_rows, grid, sizeof(uint64_t), &params.shared, &params);
                return plan.status;
            }
            find_cuts_by_parts(&plan, &params);
        }
    }
    const uint64_t threads = min_of(round_up(divide_up(job->in.length, ITEMS_PER_THREAD), WARP_THREADS),
                                    plan.tuning->sieve_threads);
    cut_into_parts(&plan, &params, threads, job->in.length);
    plan_launch(&plan, params.known ? KERNEL_filter_scatter : KERNEL_filter_mask,
                scanning_shape(&params.shared, threads), job->in.rows * params.parts, &params);
    return plan.status;
}
