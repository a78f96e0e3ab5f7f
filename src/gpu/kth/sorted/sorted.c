#include "gpu/kth/sorted/sorted.h"

#include "gpu/kth/sorted/params.h"
#include "gpu/sort/rows.h"
#include "gpu/sort/segments/segments.h"

static const block_shape BLOCK = {256, 0};

static sort_task sort_keys(gpu_plan *plan, const kth_rows *rows) {
    const kth_job *job = &rows->job;
    sort_task task = {.order = job->order,
                      .rows = job->in.rows * job->in.inner,
                      .length = job->in.length,
                      .source.keys = rows->keys};
    task.target.keys = take_column(plan, &task, job->order.width);
    if (job->indices_out)
        task.indices = take_column(plan, &task, carried_index_width(plan, task.length, job->index_width));
    if (job->offsets) {
        const sort_job segments = {.offsets = job->offsets,
                                   .offset_width = job->offset_width,
                                   .segments = job->out.rows,
                                   .status_out = job->status_out};
        sort_segments(plan, &task, &segments);
    } else if (task.length) {
        sort_rows(plan, &task, LANESORT_ALGORITHM_AUTO);
    }
    return task;
}

void kth_by_sorting(gpu_plan *plan, const kth_rows *rows) {
    const kth_job *job = &rows->job;
    kth_sorted_params params = {.rows = *rows};
    if (job->kind == PLACE_COMMONEST)
        params.longest_runs = plan_take_zeroed(plan, kth_row_count(job) * sizeof(counter64));
    const sort_task sorted = sort_keys(plan, rows);
    params.keys = sorted.target.keys.base;
    params.indices = sorted.indices.base;
    params.index_width = sorted.indices.width;
    if (params.longest_runs) {
        plan_launch(plan, KERNEL_kth_find_commonest, BLOCK, divide_up(element_count(job->in), BLOCK.threads),
                    &params);
    }
    for (uint64_t first = 0; first < job->count; first += params.rows.places) {
        list_places(&params.rows, first, plan_is_query(plan));
        plan_launch(plan, KERNEL_kth_take, BLOCK,
                    divide_up(kth_row_count(job) * params.rows.places, BLOCK.threads), &params);
    }
}
