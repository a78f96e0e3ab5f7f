#include "gpu/sort/passes/passes.h"

#include <assert.h>

#include "gpu/sort/survey/survey.h"

// Bytes for the fixed counters of all methods that one sort can use. passes_take_zeroed() checks it.
enum { COUNTERS_SIZE = 448 };

pass_context passes_begin(gpu_plan *plan, const sort_task *task, size_t more_zeroed) {
    pass_context passes = {
        .task = task,
        .value_width = task->source.values.width,
        .source = task->source,
        .target = task->target,
        .max_roots = task->rows,
    };
    if (task->indices.base) {
        passes.value_width = carried_index_width(plan, task->length, task->indices.width);
        passes.target.values = task->indices;
    }
    passes.zeroed_size = COUNTERS_SIZE + more_zeroed;
    passes.zeroed = arena_take(plan->workspace, passes.zeroed_size);
    return passes;
}

void passes_zero(gpu_plan *plan, pass_context *passes) {
    if (!passes->is_zeroed) plan_zero(plan, passes->zeroed, passes->zeroed_size);
    passes->is_zeroed = true;
}

void *passes_take_zeroed(pass_context *passes, size_t size) {
    const size_t start = round_up(passes->zeroed_used, sizeof(counter64));
    passes->zeroed_used = start + size;
    assert(passes->zeroed_used <= passes->zeroed_size);
    return passes->zeroed + start;
}

// Blocks that find nothing to do still take time to start. Ragged segments may fill little of the array, and
// another method may have taken all the work.
static uint64_t waves(const gpu_plan *plan, const pass_context *passes) {
    return passes->roots.spans ? 1 : passes->declined ? plan->tuning->standby_waves : plan->tuning->waves;
}

void passes_launch(gpu_plan *plan, const pass_context *passes, kernel_id kernel, block_shape block,
                   uint64_t tiles, const void *params) {
    plan_launch_waves(plan, kernel, block, tiles, waves(plan, passes), params);
}

// A grid that runs all at once has no last blocks.
uint32_t passes_tail_blocks(const gpu_plan *plan, const pass_context *passes) {
    return waves(plan, passes) == 1
               ? 0
               : (uint32_t)plan->tuning->tail_blocks * plan->queue->limits.multiprocessors;
}

// This survey only stands by, which costs next to nothing, so rows of any length get one.
survey_result *passes_reserve_survey(pass_context *passes) {
    if (!passes->roots.spans) passes->survey = passes_take_zeroed(passes, sizeof(survey_result));
    passes->survey_is_reserved = true;
    return passes->survey;
}

void passes_survey(gpu_plan *plan, pass_context *passes, bool may_halve) {
    if (!passes->survey_is_reserved && !passes->roots.spans && survey_suits(plan, passes->task))
        passes->survey = passes_take_zeroed(passes, sizeof(survey_result));
    if (!passes->survey) return;
    survey_params params = survey_params_of(passes->task, may_halve, passes->survey);
    params.has_early_flags = passes->survey_is_reserved;
    // Where one word is both `declined` and `wanted`, the kernel just before may still set it. The survey
    // must then wait for that kernel, and cannot stand by.
    params.standby = passes->declined == params.wanted ? NULL : passes->declined;
    survey_rows(plan, passes->task, &params);
}

item_columns passes_take_spare(gpu_plan *plan, const pass_context *passes) {
    const uint32_t key_width = passes->task->order.width;
    item_columns spare = passes->target;
    const bool half_free = spare.values.width > passes->value_width;
    spare.values.width = passes->value_width;
    if (spare.keys.base) return spare;
    if (half_free && key_width <= passes->value_width) {
        spare.keys = spare.values;
        spare.keys.width = key_width;
        spare.keys.lead = (uint16_t)passes->value_width;
    } else {
        spare.keys = take_column(plan, passes->task, key_width);
    }
    return spare;
}
