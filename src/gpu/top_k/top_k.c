// Picks the method of a top-k from its shape.
#include "gpu/top_k/top_k.h"

#include "gpu/sort/compare/compare.h"
#include "gpu/sort/rows.h"
#include "gpu/sort/sort.h"
#include "gpu/top_k/blocks/blocks.h"
#include "gpu/top_k/networks/networks.h"
#include "gpu/top_k/sieve/sieve.h"
#include "gpu/top_k/take/take.h"
#include "gpu/transpose/transpose.h"

enum { BLOCK_SHARE = 4 };  // a row shorter than this many times k is sorted whole

static top_k_arrays arrays_of(const top_k_job *job) {
    return (top_k_arrays){.order = job->order,
                          .rows = job->in.rows * job->in.inner,
                          .length = job->in.length,
                          .k = job->out.length,
                          .in = {job->in.stride, job->in.inner},
                          .out = {job->out.stride, job->out.inner},
                          .keys = job->keys,
                          .keys_out = job->keys_out,
                          .indices_out = job->indices_out,
                          .lengths = job->lengths,
                          .index_width = job->index_width,
                          .length_width = job->length_width};
}

// For a few short rows, whose networks would keep one warp each busy and leave the device idle. Returns
// false, with nothing enqueued, for other shapes.
static bool by_comparing_all(gpu_plan *plan, const top_k_arrays *arrays) {
    const sort_task rows = {
        .order = arrays->order,
        .rows = arrays->rows,
        .length = arrays->length,
        .source.keys = column_of(arrays->keys, arrays->in.stride, arrays->order.width),
        .target.keys = column_of(arrays->keys_out, arrays->out.stride, arrays->order.width),
        .indices = column_of(arrays->indices_out, arrays->out.stride, arrays->index_width)};
    if (arrays->lengths || arrays->in.inner > 1 || !compare_all_suits(plan, &rows)) return false;
    sort_by_comparing_all(plan, &rows, arrays->k);
    return true;
}

static void transpose_into_rows(gpu_plan *plan, top_k_arrays *arrays) {
    const sort_task rows = {.rows = arrays->rows, .length = arrays->length};
    const column keys = take_column(plan, &rows, arrays->order.width);
    transpose(plan, column_of(arrays->keys, arrays->in.stride, arrays->order.width), keys,
              arrays->rows / arrays->in.inner, arrays->length, arrays->in.inner);
    arrays->keys = keys.base;
    arrays->in = (row_layout){arrays->length, 1};
}

static sort_task whole_rows(gpu_plan *plan, const top_k_arrays *arrays) {
    sort_task rows = {.order = arrays->order,
                      .rows = arrays->rows,
                      .length = arrays->length,
                      .source.keys = column_of(arrays->keys, arrays->in.stride, arrays->order.width)};
    rows.target.keys = take_column(plan, &rows, arrays->order.width);
    if (arrays->indices_out) {
        rows.indices = take_column(plan, &rows, carried_index_width(plan, rows.length, arrays->index_width));
    }
    return rows;
}

static void by_sorting(gpu_plan *plan, const top_k_arrays *arrays) {
    const bool sieve_pays = arrays->rows * arrays->length >= plan->tuning->top_k_sieve_min &&
                            top_k_sieve_length(plan, arrays) <= arrays->length / 2;
    const bool sieves = arrays->lengths || sieve_pays;
    const sort_task task =
        sieves ? top_k_sieve(plan, arrays, last_key(&arrays->order)) : whole_rows(plan, arrays);
    sort_rows(plan, &task, LANESORT_ALGORITHM_AUTO);
    top_k_take(plan, arrays, task.target.keys, sieves ? task.target.values : task.indices);
}

static bool blocks_suit(const gpu_plan *plan, const top_k_arrays *arrays) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t limit = top_k_block_limit(plan, arrays);
    if (arrays->k > limit || arrays->lengths) return arrays->k <= limit;
    // The sort is as fast on short rows, and spreads a small input over more of the device.
    const bool is_small = arrays->rows * arrays->length < tuning->top_k_sieve_min;
    if (arrays->length <= tuning->top_k_network_length || (is_small && arrays->k > limit / 2)) return false;
    return arrays->k <= arrays->length / BLOCK_SHARE;
}

static sort_job as_sort(const top_k_job *job) {
    return (sort_job){.order = job->order,
                      .rows = job->in.rows,
                      .length = job->in.length,
                      .inner = job->in.inner,
                      .in_stride = job->in.stride,
                      .out_stride = job->out.stride,
                      .keys = job->keys,
                      .keys_out = job->keys_out,
                      .indices_out = job->indices_out,
                      .index_width = job->index_width};
}

lanesort_status device_top_k(const top_k_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    top_k_arrays arrays = arrays_of(job);
    if (job->status_out) top_k_check_lengths(&plan, &arrays, job->status_out);
    if (plan.status != LANESORT_OK || !top_k_has_outputs(job)) return plan.status;

    if (arrays.k == arrays.length && !arrays.lengths) {
        const sort_job sort = as_sort(job);
        return device_sort(&sort, queue, workspace);
    }
    if (by_comparing_all(&plan, &arrays)) return plan.status;
    if (arrays.length <= plan.tuning->top_k_network_length && arrays.k <= plan.tuning->top_k_network_k) {
        top_k_by_networks(&plan, &arrays);
        return plan.status;
    }
    if (arrays.in.inner > 1) transpose_into_rows(&plan, &arrays);
    if (blocks_suit(&plan, &arrays)) {
        top_k_by_blocks(&plan, &arrays);
    } else {
        by_sorting(&plan, &arrays);
    }
    return plan.status;
}
