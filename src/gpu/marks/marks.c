#include "gpu/marks/marks.h"

mark_table take_marks(gpu_plan *plan, uint64_t length) {
    const uint64_t stretches = plan->tuning->group_stretches * plan->queue->limits.multiprocessors;
    mark_table marks = {.cut = cut_stretches(length, length + 1, marked_tile_length(plan), stretches)};
    marks.bits = PLAN_TAKE(plan, uint32_t, length / WARP_THREADS + 1);
    marks.sums = PLAN_TAKE(plan, mark_sum, marks.cut.stretches);
    return marks;
}

block_shape marked_tile_block(const gpu_plan *plan, uint64_t shared_size) {
    return group_block(
        plan, sizeof(marked_tile_shared) + plan->tuning->group_threads * sizeof(uint32_t) + shared_size);
}

void mark_keys(gpu_plan *plan, const mark_keys_params *params) {
    plan_launch(plan, KERNEL_mark_keys, group_block(plan, sizeof(mark_keys_shared)),
                params->marks.cut.stretches, params);
}
