#include "gpu/unique/numbered/numbered.h"

#include "core/types.h"
#include "gpu/marks/grids.h"
#include "gpu/unique/numbered/params.h"
#include "gpu/unique/outputs/idle.h"

bool numbers_suit(const gpu_plan *plan, const unique_job *job) {
    const gpu_tuning *tuning = plan->tuning;
    const bool places_keys = job->out.indices || job->out.first_indices;
    if (places_keys && job->out.capacity > MAX_DIGITS && job->rows.count > tuning->numbers_length)
        return false;
    return job->out.capacity <= tuning->numbers_limit && job->rows.count <= tuning->narrow_limit;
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

static void clamp_numbers(gpu_plan *plan, const numbers_params *params) {
    const block_shape block = group_block(plan, 0);
    const uint64_t tiles = divide_up(params->job.rows.count, (uint64_t)block.threads * STREAMED_PER_THREAD);
    plan_launch(plan, KERNEL_clamp_numbers, block, one_wave(plan, tiles, 4), params);
}

void group_by_sorting_numbers(gpu_plan *plan, const unique_job *job) {
    const group_outputs *out = &job->out;
    const uint64_t keys = job->rows.count;
    const key_order order =
        key_order_for(out->capacity <= UINT16_MAX ? LANESORT_UINT16 : LANESORT_UINT32, false, false);
    // The sorted keys may lie in the inverse, which is written last.
    idle_outputs idle = idle_outputs_of(job);
    numbers_params params = {.job = *job,
                             .clamped = borrow_from_end(plan, &idle, IDLE_INVERSE, keys, order.width),
                             .stray = out->capacity,
                             .indices = column_of(out->indices, keys, out->index_width)};
    sort_task task = {.order = order,
                      .rows = 1,
                      .length = keys,
                      .source.keys = params.clamped,
                      .target.keys = params.clamped};
    if (out->first_indices && !out->indices)
        params.indices = take_column(plan, &task, carried_index_width(plan, keys, out->index_width));
    task.indices = params.indices;
    clamp_numbers(plan, &params);
    sort_borrowing(plan, task, idle);

    const block_shape block = group_block(plan, 0);
    const uint64_t tiles = out->capacity / block.threads + 1;
    params.rounds = (uint32_t)min_of(divide_up(tiles, one_wave(plan, tiles, 6)), WARP_THREADS / 2);
    plan_launch_each(plan, KERNEL_search_numbers, block, divide_up(tiles, params.rounds), &params);
    if (!out->inverse) return;
    params.clamped = column_of(out->inverse, keys, out->index_width);
    params.stray = UINT64_MAX;
    clamp_numbers(plan, &params);
}
