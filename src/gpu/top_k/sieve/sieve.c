#include "gpu/top_k/sieve/sieve.h"

#include "gpu/top_k/sieve/params.h"
#include "gpu/top_k/stream/stream.h"

static top_k_sampling sieve_sampling(const gpu_plan *plan, const top_k_arrays *arrays) {
    const uint64_t samples = plan->tuning->top_k_sieve_samples / (has_wide_entries(plan, arrays) ? 2 : 1);
    return sampling_for(arrays->length, arrays->k, samples, plan->tuning->top_k_sieve_sigmas);
}

uint64_t top_k_sieve_length(const gpu_plan *plan, const top_k_arrays *arrays) {
    const top_k_sampling sampling = sieve_sampling(plan, arrays);
    const uint64_t sigmas = plan->tuning->top_k_sieve_sigmas;
    const uint64_t stretches =
        sampling.wanted + square_root_up(sigmas * sigmas * sampling.wanted) + sigmas * sigmas / 3;
    return min_of(stretches * sampling.spacing, arrays->length);
}

sort_task top_k_sieve(gpu_plan *plan, const top_k_arrays *arrays, uint64_t padding_key) {
    const bool wide = has_wide_entries(plan, arrays);
    sort_task lists = {
        .order = arrays->order, .rows = arrays->rows, .length = top_k_sieve_length(plan, arrays)};
    lists.source.keys = take_column(plan, &lists, arrays->order.width);
    lists.source.values = take_column(plan, &lists, arrays->indices_out ? entry_half_width(plan, arrays) : 0);
    lists.target = lists.source;

    top_k_sieve_params params = {
        .arrays = *arrays,
        .part_length = part_length_for(arrays->length, min_of(wanted_stream_blocks(plan) / arrays->rows,
                                                              arrays->length / plan->tuning->top_k_min_part)),
        .sampling = sieve_sampling(plan, arrays),
        .bounds = arena_take(plan->workspace, arrays->rows * entry_width(plan, arrays)),
        .listed_keys = lists.source.keys.base,
        .listed_positions = lists.source.values.base,
        .capacity = lists.length,
        .last_key = padding_key,
    };
    params.parts = (uint32_t)divide_up(arrays->length, params.part_length);
    const uint64_t parts = arrays->rows * params.parts, threads = most_stream_threads(plan, arrays);
    params.counts = PLAN_TAKE(plan, uint32_t, parts);

    block_shape shape =
        stream_shape(&params.shared, threads, params.sampling.count * entry_width(plan, arrays));
    plan_launch(plan, wide ? KERNEL_top_k_sample_64 : KERNEL_top_k_sample_32, shape, arrays->rows, &params);
    shape = stream_shape(&params.shared, threads, threads * TOP_K_TILE_SIZE);
    plan_launch(plan, wide ? KERNEL_top_k_count_64 : KERNEL_top_k_count_32, shape, parts, &params);
    plan_launch(plan, wide ? KERNEL_top_k_collect_64 : KERNEL_top_k_collect_32, shape, parts, &params);
    return lists;
}
