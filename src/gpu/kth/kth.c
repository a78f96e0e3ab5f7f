// Picks the method of a kth from its shape.
#include "gpu/kth/kth.h"

#include "gpu/kth/brackets/brackets.h"
#include "gpu/kth/sorted/sorted.h"
#include "gpu/kth/threads/threads.h"
#include "gpu/transpose/transpose.h"

static void transpose_into_rows(gpu_plan *plan, kth_rows *rows) {
    const array_shape in = rows->job.in;
    const column given = rows->keys;
    rows->keys =
        column_of(arena_take(plan->workspace, element_count(in) * given.width), in.length, given.width);
    transpose(plan, given, rows->keys, in.rows, in.length, in.inner);
}

void plan_kth(gpu_plan *plan, const kth_job *job) {
    kth_rows rows = {.job = *job, .keys = column_of(job->keys, job->in.stride, job->order.width)};
    list_places(&rows, 0, plan_is_query(plan));
    const bool selects = !job->offsets && job->kind != PLACE_COMMONEST && rows.places == job->count;
    if (selects && threads_suit(job)) {
        kth_by_threads(plan, &rows);
        return;
    }
    if (job->in.inner > 1 && job->in.length) transpose_into_rows(plan, &rows);
    if (selects && brackets_suit(plan, job)) {
        kth_by_brackets(plan, &rows);
    } else {
        kth_by_sorting(plan, &rows);
    }
}

lanesort_status device_kth(const kth_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    if (job->status_out) plan_zero(&plan, job->status_out, sizeof *job->status_out);
    if (kth_has_outputs(job)) plan_kth(&plan, job);
    return plan.status;
}
