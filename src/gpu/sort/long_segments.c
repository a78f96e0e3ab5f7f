#include "gpu/sort/long_segments.h"

#include "gpu/sort/partition/partition.h"
#include "gpu/sort/radix/radix.h"
#include "gpu/sort/wide/wide.h"

pass_context long_segments_begin(gpu_plan *plan, const sort_task *task) {
    return passes_begin(plan, task, radix_flags_size(plan, task) + wide_zeroed_size(plan, task));
}

static bool takes_levels(const gpu_plan *plan, const pass_context *passes, lanesort_algorithm algorithm) {
    return algorithm == LANESORT_ALGORITHM_AUTO && partition_suits(plan, passes);
}

void long_segments_take_lists(gpu_plan *plan, pass_context *passes, uint64_t most,
                              lanesort_algorithm algorithm) {
    passes->max_roots = most;
    passes->roots = (span_list){PLAN_TAKE(plan, span, most), passes_take_zeroed(passes, sizeof(counter64)),
                                radix_tile_length(plan, passes)};
    if (!most || !takes_levels(plan, passes, algorithm)) return;
    const wide_shape wide = wide_shape_for(plan, passes);
    if (wide.digits) passes->wide_roots = wide_take_roots(plan, passes, &wide);
}

// Takes the buffers of the partition levels, and returns the most buckets that they can leave to radix
// passes.
static uint64_t take_buffers(gpu_plan *plan, pass_context *passes, const wide_shape *wide) {
    const uint64_t max_oversized =
        passes_items(passes) / partition_capacity(plan, passes) + wide_most_bundles(passes, wide);
    passes->scratch = take_items(plan, passes->task, passes->value_width);
    passes->spare = passes_take_spare(plan, passes);
    passes->oversized =
        (span_list){PLAN_TAKE(plan, span, max_oversized + 1), passes_take_zeroed(passes, sizeof(counter64)),
                    radix_tile_length(plan, passes)};
    return max_oversized;
}

// Without splitters the wide level may decline, so the partition levels stand by behind it. They reuse the
// workspace of its tables.
static void sort_rows_by_levels(gpu_plan *plan, pass_context *passes, const wide_shape *wide) {
    const size_t before_tables = plan->workspace->used;
    const wide_fit fit = wide_fit_digits(plan, passes, wide);
    wide_sort(plan, passes, wide, &fit);
    if (wide->split_digits) return;
    plan->workspace->used = before_tables;
    passes->declined = &fit.level.state->declined;
    partition_sort(plan, passes);
}

// The partition levels take the segments that the fit leaves to them. They may use any part of the outputs as
// a buffer, so they come before the wide level writes there.
static void sort_ragged_by_levels(gpu_plan *plan, pass_context *passes, const wide_shape *wide) {
    const wide_fit fit = wide_fit_digits(plan, passes, wide);
    const size_t before_tables = plan->workspace->used;
    passes->roots_declined = &fit.level.state->declined;
    partition_sort(plan, passes);
    plan->workspace->used = before_tables;
    wide_sort(plan, passes, wide, &fit);
}

void sort_long_segments(gpu_plan *plan, pass_context *passes, lanesort_algorithm algorithm) {
    if (!takes_levels(plan, passes, algorithm)) {
        passes_zero(plan, passes);
        radix_sort(plan, passes);
        return;
    }
    const wide_shape wide = wide_shape_for(plan, passes);
    const uint64_t max_oversized = take_buffers(plan, passes, &wide);
    const size_t before_tables = plan->workspace->used;
    if (!wide.digits) {
        passes_zero(plan, passes);
        partition_sort(plan, passes);
    } else if (passes->roots.spans) {
        sort_ragged_by_levels(plan, passes, &wide);
    } else {
        sort_rows_by_levels(plan, passes, &wide);
    }
    plan->workspace->used = before_tables;
    radix_sort_oversized(plan, passes, max_oversized);
}
