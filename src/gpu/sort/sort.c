// Picks the layout's plan, and decides whether the payloads travel with the keys or follow the indices.
#include "gpu/sort/sort.h"

#include "gpu/sort/axis.h"
#include "gpu/sort/rows.h"
#include "gpu/sort/segments/segments.h"

enum { PERMUTE_THREADS = 256, MAX_WORD = 16 };

// The widest word that a payload's elements are made of and aligned to.
static uint32_t word_of(const sort_payload *payload) {
    const uintptr_t bits = (uintptr_t)payload->in | (uintptr_t)payload->out | payload->width | MAX_WORD;
    return (uint32_t)(bits & (~bits + 1));
}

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
    if (job->payload_count && word_of(job->payloads) == job->payloads->width) {
        task.source.values = column_of(job->payloads->in, job->in_stride, word_of(job->payloads));
        task.target.values = column_of(job->payloads->out, job->out_stride, word_of(job->payloads));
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

// A gather cannot work in place, so such a payload goes through the workspace and is copied back.
static void permute_payload(gpu_plan *plan, const sort_job *job, column indices,
                            const sort_payload *payload) {
    const uint32_t word = word_of(payload);
    const uint64_t words = payload->width / word, row_words = job->length * job->inner * words;
    const column output = column_of(payload->out, job->out_stride * words, word);
    const block_shape block = {PERMUTE_THREADS, 0};
    const uint64_t tiles = divide_up(job->rows * row_words, PERMUTE_THREADS);
    permute_params params = {column_of(payload->in, job->in_stride * words, word),
                             output,
                             indices,
                             job->rows,
                             job->length,
                             job->inner,
                             words};
    if (payload->in == payload->out) {
        params.target = column_of(arena_take(plan->workspace, job->rows * row_words * word), row_words, word);
        plan_launch(plan, KERNEL_permute, block, tiles, &params);
        params.source = params.target;
        params.target = output;
        params.indices = (column){0};
    }
    plan_launch(plan, KERNEL_permute, block, tiles, &params);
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
