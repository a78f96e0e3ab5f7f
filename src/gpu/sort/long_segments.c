#include "gpu/sort/long_segments.h"

#include "gpu/sort/partition/partition.h"
#include "gpu/sort/radix/radix.h"

pass_context long_segments_begin(gpu_plan *plan, const sort_task *task) {
    return passes_begin(plan, task, radix_flags_size(plan, task));
}

void sort_long_segments(gpu_plan *plan, pass_context *passes, lanesort_algorithm algorithm) {
    if (algorithm == LANESORT_ALGORITHM_AUTO && partition_suits(plan, passes)) {
        partition_sort(plan, passes);
    } else {
        radix_sort(plan, passes);
    }
}
