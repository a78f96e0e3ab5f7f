#include "gpu/unique/numbered/numbered.h"

#include "core/types.h"
#include "gpu/marks/grids.h"
#include "gpu/unique/numbered/params.h"
#include "gpu/unique/outputs/idle.h"

bool numbers_suit(const gpu_plan *plan, const unique_job *job) {
    return job->out.capacity <= plan->tuning->numbers_limit && job->rows.count <= plan->tuning->narrow_limit;
}

void group_by_numbers(gpu_plan *plan, const unique_job *job) {
    const uint64_t keys = job->rows.count, groups = job->out.capacity, threads = plan->tuning->group_threads;
    // Every block reads all stretches' counts, which should not far outnumber the keys.
    const uint64_t affordable = (uint64_t)1 << bit_length(8 * keys / (groups + 1)) / 2;
    numbers_params params = {
        .job = *job,
        .cut = cut_stretches(keys, keys, threads * STREAMED_PER_THREAD, one_wave(plan, affordable, 4))};
    params.histograms = PLAN_TAKE(plan, uint32_t, params.cut.stretches * groups);
    plan_launch(plan, KERNEL_count_numbers, group_block(plan, groups * sizeof(uint32_t)),
                params.cut.stretches, &params);
    // The arrays of NumberPlacer.
    const uint64_t words = threads * STREAMED_PER_THREAD + (3 + threads / WARP_THREADS) * groups;
    plan_launch(plan, KERNEL_place_numbers,
                group_block(plan, sizeof(placer_shared) + words * sizeof(uint32_t)),
                job->out.indices || job->out.first_indices ? params.cut.stretches : 1, &params);
}

void sort_numbers(gpu_plan *plan, const unique_job *job) {
    const size_t used = plan->workspace->used;
    const uint64_t keys = job->rows.count;
    const key_order order =
        key_order_for(job->out.capacity <= UINT16_MAX ? LANESORT_UINT16 : LANESORT_UINT32, false, false);
    idle_outputs idle = idle_outputs_of(job);
    const numbers_params params = {.job = *job, .clamped = borrow_column(plan, &idle, keys, order.width)};
    const block_shape block = group_block(plan, 0);
    plan_launch(plan, KERNEL_clamp_numbers, block,
                one_wave(plan, divide_up(keys, (uint64_t)block.threads * STREAMED_PER_THREAD), 4), &params);
    const sort_task task = {.order = order,
                            .rows = 1,
                            .length = keys,
                            .source.keys = params.clamped,
                            .target.keys = params.clamped,
                            .indices = column_of(job->out.indices, keys, job->out.index_width)};
    sort_borrowing(plan, task, idle);
    plan->workspace->used = used;
}
