#include "gpu/sort/passes/passes.h"

#include <assert.h>

#include "gpu/sort/survey/survey.h"

// Bytes for the fixed counters of all methods that one sort can use. passes_take_zeroed() checks it.
enum { COUNTERS_SIZE = 392 };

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
    passes.zeroed = plan_take_zeroed(plan, passes.zeroed_size);
    return passes;
}

void *passes_take_zeroed(pass_context *passes, size_t size) {
    const size_t start = round_up(passes->zeroed_used, sizeof(counter64));
    passes->zeroed_used = start + size;
    assert(passes->zeroed_used <= passes->zeroed_size);
    return passes->zeroed + start;
}

void passes_survey(gpu_plan *plan, pass_context *passes, bool may_halve) {
    if (passes->roots.spans || !survey_suits(plan, passes->task)) return;
    survey_result *const result = passes_take_zeroed(passes, sizeof *result);
    survey_rows(plan, passes->task, may_halve, result);
    passes->survey = result;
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
