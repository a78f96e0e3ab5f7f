// Picks the layout's plan, and decides whether the payloads travel with the keys or follow the indices.
#include "gpu/sort/sort.h"

#include "gpu/sort/axis.h"
#include "gpu/sort/permute/permute.h"
#include "gpu/sort/rows.h"
#include "gpu/sort/segments/segments.h"

// The job's arrays with its first payload, if that is one native word.
static sort_task task_of(const sort_job *job) {
    sort_task task = {
        .order = job->order,
        .rows = job->rows,
        .length = job->length,
        .source.keys = column_of(job->keys, job->in_stride, job->order.width),
        .target.keys = column_of(job->keys_out, job->out_stride, job->order.width),
        .indices = column_of(job->indices_out, job->out_stride, job->index_width),
    };
    if (job->payload_count && payload_word(job->payloads) == job->payloads->width) {
        task.source.values = column_of(job->payloads->in, job->in_stride, payload_word(job->payloads));
        task.target.values = column_of(job->payloads->out, job->out_stride, payload_word(job->payloads));
    }
    return task;
}

static bool moves_payloads(const gpu_plan *plan, const sort_task *task, const sort_job *job) {
    if (!job->payload_count) return true;
    if (job->payload_count > 1 || !task->source.values.base) return false;
    return !task->indices.base || (!job->offsets && rows_need_no_passes(plan, task, job->algorithm));
}

static void sort_layout(gpu_plan *plan, const sort_task *task, const sort_job *job) {
    if (job->offsets) {
        sort_segments(plan, task, job);
    } else if (job->inner > 1) {
        sort_axis(plan, task, job);
    } else {
        sort_rows(plan, task, job->algorithm);
    }
}

static void sort_then_permute(gpu_plan *plan, sort_task task, const sort_job *job) {
    task.source.values = task.target.values = (column){0};
    if (!task.indices.base) {
        const uint32_t width = carried_index_width(plan, job->length, sizeof(uint64_t));
        const uint64_t row_elements = job->length * job->inner;
        task.indices =
            column_of(arena_take(plan->workspace, job->rows * row_elements * width), row_elements, width);
    }
    const size_t before_scratch = plan->workspace->used;
    sort_layout(plan, &task, job);
    for (size_t i = 0; i < job->payload_count; i++) {
        plan->workspace->used = before_scratch;
        permute_payload(plan, job, task.indices, &job->payloads[i]);
    }
}

lanesort_status device_sort(const sort_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    const sort_task task = task_of(job);
    if (moves_payloads(&plan, &task, job)) {
        sort_layout(&plan, &task, job);
    } else {
        sort_then_permute(&plan, task, job);
    }
    return plan.status;
}
