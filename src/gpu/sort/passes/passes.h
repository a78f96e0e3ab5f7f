// What the sorts of long segments share: the buffers that their passes move items between, their counters,
// and the survey.
#ifndef LANESORT_GPU_SORT_PASSES_PASSES_H
#define LANESORT_GPU_SORT_PASSES_PASSES_H

#include "gpu/sort/task.h"

// Everything that must start at zero, so that one enqueued fill resets a sort.
typedef struct pass_state {
    survey_result survey;
    segment_classes classes;
    counter64 long_segments, oversized_buckets;
    level_counts levels[MAX_LEVELS];
    uint32_t finish_counts[2];
    phase_progress progress;
    uint32_t varying[];
} pass_state;

// A pass carries the index or the payload, never both.
typedef struct pass_context {
    const sort_task *task;
    uint32_t value_width;
    item_columns source, target;  // their values are what is carried
    pass_state *state;
    uint32_t batch_spans;
    const survey_result *survey;  // NULL until passes_survey enqueues one

    // The segments to sort: those of the list, at most `max_roots`. Without a list, the task's rows.
    span_list roots;
    uint64_t max_roots;
} pass_context;

pass_context passes_begin(gpu_plan *plan, const sort_task *task);

// Enqueues a survey if the rows are long enough to repay it. `packs`: the passes can carry packed keys.
void passes_survey(gpu_plan *plan, pass_context *passes, bool may_halve);

// A second copy of the items as they are carried, in the outputs where they can hold it. Each segment's part
// lies within its own outputs.
item_columns passes_take_spare(gpu_plan *plan, const pass_context *passes);

#endif
