#include "gpu/sort/passes/passes.h"

enum { SURVEY_THREADS = 256 };

// Histograms may take 2 MB and a thousandth of the keys' size.
static uint32_t choose_batch_spans(const gpu_plan *plan, const sort_task *task) {
    const uint64_t budget = (2 << 20) + task->rows * task->length * task->order.width / 1000;
    return (uint32_t)min_of(plan->tuning->batch_spans,
                            budget / (sizeof(counter64) * MAX_DIGITS * task->order.width));
}

pass_context passes_begin(gpu_plan *plan, const sort_task *task) {
    pass_context passes = {
        .task = task,
        .value_width = task->source.values.width,
        .source = task->source,
        .target = task->target,
        .batch_spans = choose_batch_spans(plan, task),
        .max_roots = task->rows,
    };
    if (task->indices.base) {
        passes.value_width = carried_index_width(plan, task->length, task->indices.width);
        passes.target.values = task->indices;
    }
    // Radix passes only get segments that overflow a block, and a block has at least one warp.
    const uint64_t max_spans = task->rows * task->length / WARP_THREADS / ITEMS_PER_THREAD;
    passes.state = plan_take_zeroed(
        plan, sizeof(pass_state) + sizeof(uint32_t) * divide_up(max_spans, passes.batch_spans));
    return passes;
}

void passes_survey(gpu_plan *plan, pass_context *passes, bool may_halve) {
    const sort_task *task = passes->task;
    if (passes->roots.spans || (task->rows * task->length < plan->tuning->survey_min && !task->wanted))
        return;
    const survey_params params = {
        .order = task->order,
        .copy = {task->source, task->target, task->indices},
        .rows = task->rows,
        .length = task->length,
        .refuted = may_halve ? 0 : SURVEY_WIDE_RANGE | SURVEY_LOW_BITS,
        .wanted = task->wanted,
        .result = &passes->state->survey,
    };
    const uint64_t tiles = task->rows * divide_up(task->length, (uint64_t)SURVEY_THREADS * ITEMS_PER_THREAD);
    // Three blocks a multiprocessor, which all run at once: a later wave would only find the survey refuted.
    plan_launch(plan, by_width(task, KERNEL_survey_32, KERNEL_survey_64),
                (block_shape){SURVEY_THREADS, SCAN_STORAGE_SIZE},
                min_of(tiles, (uint64_t)3 * plan->queue->limits.multiprocessors), &params);
    passes->survey = params.result;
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
