// Picks the methods for a call of lanesort_unique. Where the data decides between a table and a sort, both
// are enqueued, and the kernels of one return at once.
#include "gpu/unique/unique.h"

#include "gpu/lexsort/row_order.h"
#include "gpu/marks/marks.h"
#include "gpu/unique/compact/compact.h"
#include "gpu/unique/emit/emit.h"
#include "gpu/unique/numbered/numbered.h"
#include "gpu/unique/outputs/idle.h"
#include "gpu/unique/short/short.h"
#include "gpu/unique/tally/tally.h"

static column given_indices(const unique_job *job) {
    return column_of(job->out.indices, job->rows.count, job->out.index_width);
}

static uint32_t own_index_width(const gpu_plan *plan, const unique_job *job) {
    return carried_index_width(plan, job->rows.count, sizeof(uint64_t));
}

static column take_indices(gpu_plan *plan, const unique_job *job) {
    if (job->out.indices) return given_indices(job);
    const uint32_t width = own_index_width(plan, job);
    return column_of(arena_take(plan->workspace, job->rows.count * width), job->rows.count, width);
}

// This must come first, since the sort uses the other outputs as scratch.
static void sort_indices(gpu_plan *plan, const unique_job *job) {
    if (job->out.indices && job->rows.count)
        order_only(plan, &job->rows, given_indices(job), idle_outputs_of(job));
}

static void group_numbered(gpu_plan *plan, const unique_job *job) {
    if (numbers_suit(plan, job)) {
        group_by_numbers(plan, job);
    } else if (job->rows.count &&
               (job->out.indices || (needs_groups(job) && job->out.capacity > plan->tuning->tally_entries))) {
        group_by_sorting_numbers(plan, job);
    } else {
        group_by_tally(plan, job);
    }
}

// The keys lie densely and in the order of their groups.
static void group_neighbours(gpu_plan *plan, const unique_job *job, emit_params groups) {
    mark_keys_params keys = {.wanted = groups.wanted,
                             .marks.cut.length = job->rows.count,
                             .order = job->rows.first.order,
                             .keys = groups.keys.base,
                             .nans_apart = job->nans_apart};
    const compact_params compacting =
        compacting_suits(plan, job) ? choose_compacting(plan, job, &keys) : (compact_params){0};
    if (compacting.state) keys.wanted = groups.wanted = &compacting.state->marks;
    keys.marks = groups.marks = take_marks(plan, job->rows.count);
    mark_keys(plan, &keys);
    emit_groups(plan, job, groups, idle_outputs_of(job));
    // This comes last, so that its large blocks do not take L1 from the marks.
    if (compacting.state) compact_keys(plan, &compacting);
}

static void group_consecutive(gpu_plan *plan, const unique_job *job) {
    const key_rows *rows = &job->rows;
    const key_order order = rows->first.order;
    if (is_dense_array(rows) && rows->count) {
        group_neighbours(plan, job,
                         (emit_params){.keys = column_of(rows->first.keys, rows->count, order.width)});
        return;
    }
    // The padding needs the keys' width.
    const emit_params groups = {.marks = take_marks(plan, rows->count), .keys.width = order.width};
    mark_keys(plan, &(mark_keys_params){.marks = groups.marks, .order = order});
    mark_rows(plan, &(ties_params){.rows = *rows, .marks = groups.marks, .nans_apart = job->nans_apart});
    emit_groups(plan, job, groups, idle_outputs_of(job));
}

static void group_rows(gpu_plan *plan, const unique_job *job) {
    emit_params groups = {.marks = take_marks(plan, job->rows.count)};
    idle_outputs idle = idle_outputs_of(job);
    // The indices may lie in `keys_out`, since the rows are gathered there after their last use.
    groups.indices = job->out.indices ? given_indices(job)
                                      : borrow_from_end(plan, &idle, IDLE_KEYS, job->rows.count,
                                                        own_index_width(plan, job));
    order_rows(plan, &(row_order){job->rows, groups.indices, idle, &groups.marks, job->nans_apart});
    emit_groups(plan, job, groups, idle);
}

static void group_array(gpu_plan *plan, const unique_job *job) {
    const key_column *keys = &job->rows.first;
    const group_outputs *out = &job->out;
    const bool is_long = job->rows.count >= plan->tuning->tally_min;
    // The table of bytes is so small that it always repays its launches.
    if ((is_long || keys->order.width == 1) && tally_always_fits(job)) {
        sort_indices(plan, job);
        group_by_tally(plan, job);
        return;
    }
    // If the indices need the sort anyway, a table saves only the scatter of the inverse.
    const bool tries_tally = is_long && (!out->indices || out->inverse);
    sort_task task = {.order = keys->order,
                      .rows = 1,
                      .length = job->rows.count,
                      .source.keys = column_of(keys->keys, job->rows.count, keys->order.width)};
    emit_params groups = {0};
    if (tries_tally && !out->indices) task.wanted = groups.wanted = group_by_tally(plan, job);

    if (out->indices || out->inverse || out->first_indices)
        task.indices = groups.indices = take_indices(plan, job);
    task.target.keys = groups.keys = take_column(plan, &task, keys->order.width);
    sort_borrowing(plan, task, idle_outputs_of(job));
    if (tries_tally && out->indices) groups.wanted = group_by_tally(plan, job);
    group_neighbours(plan, job, groups);
}

lanesort_status device_unique(const unique_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    if (job->grouping == LANESORT_GROUPING_NUMBERED) {
        group_numbered(&plan, job);
    } else if (is_short_array(&plan, job)) {
        group_short_array(&plan, job);
    } else if (job->grouping == LANESORT_GROUPING_CONSECUTIVE || !job->rows.count || !job->rows.columns) {
        group_consecutive(&plan, job);
    } else if (!needs_groups(job)) {
        sort_indices(&plan, job);
    } else if (is_dense_array(&job->rows)) {
        group_array(&plan, job);
    } else {
        group_rows(&plan, job);
    }
    return plan.status;
}
