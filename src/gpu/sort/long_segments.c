#include "gpu/sort/long_segments.h"

#include "gpu/sort/partition/partition.h"
#include "gpu/sort/radix/radix.h"
#include "gpu/sort/wide/wide.h"

pass_context long_segments_begin(gpu_plan *plan, const sort_task *task) {
    return passes_begin(plan, task, radix_flags_size(plan, task) + wide_zeroed_size(plan, task));
}

// Takes the buffers of the partition levels, and returns the most buckets that they can leave to radix
// passes.
static uint64_t take_buffers(gpu_plan *plan, pass_context *passes, const wide_shape *wide) {
    const uint64_t max_oversized =
        passes_items(passes) / partition_capacity(plan, passes) + passes->task->rows * wide_most_digits(wide);
    passes->scratch = take_items(plan, passes->task, passes->value_width);
    passes->spare = passes_take_spare(plan, passes);
    passes->oversized =
        (span_list){PLAN_TAKE(plan, span, max_oversized + 1), passes_take_zeroed(passes, sizeof(counter64)),
                    radix_tile_length(plan, passes)};
    return max_oversized;
}

void sort_long_segments(gpu_plan *plan, pass_context *passes, lanesort_algorithm algorithm) {
    if (algorithm != LANESORT_ALGORITHM_AUTO || !partition_suits(plan, passes)) {
        passes_zero(plan, passes);
        radix_sort(plan, passes);
        return;
    }
    const wide_shape wide = wide_shape_for(plan, passes);
    const uint64_t max_oversized = take_buffers(plan, passes, &wide);
    const size_t before_tables = plan->workspace->used;
    if (wide.digits) passes->declined = wide_sort(plan, passes, &wide);
    passes_zero(plan, passes);
    plan->workspace->used = before_tables;
    if (!wide.split_digits) partition_sort(plan, passes);
    plan->workspace->used = before_tables;
    radix_sort_oversized(plan, passes, max_oversized);
}
