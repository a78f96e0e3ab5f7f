// What the sorts of long segments share: the buffers that their passes move items between, their counters,
// and the survey.
#ifndef LANESORT_GPU_SORT_PASSES_PASSES_H
#define LANESORT_GPU_SORT_PASSES_PASSES_H

#include "gpu/sort/passes/params.h"
#include "gpu/sort/task.h"

// A pass carries the index or the payload, never both.
typedef struct pass_context {
    const sort_task *task;
    uint32_t value_width;
    item_columns source, target;  // their values are what is carried
    char *zeroed;                 // the counters of all methods lie together, so that one fill resets a sort
    size_t zeroed_size, zeroed_used;
    bool is_zeroed;
    survey_result *survey;  // NULL unless there is one
    bool survey_is_reserved;

    // The segments to sort: those of the list, at most `max_roots`. Without a list, the task's rows.
    span_list roots;
    uint64_t max_roots;
    // Those of them that the wide level takes, unless it has set this word in device memory.
    listed_lengths wide_roots;
    const uint32_t *roots_declined;
    // If not NULL, an earlier method has sorted the rows, unless it has set this word in device memory.
    const uint32_t *declined;

    // The buffers of partition levels. The last level writes `scratch`. Its finish gathers the buckets that
    // are too large for a block into `spare`, and lists them as `oversized`.
    item_columns scratch, spare;
    span_list oversized;
} pass_context;

// `more_zeroed` is the size of the counters whose number depends on the task.
pass_context passes_begin(gpu_plan *plan, const sort_task *task, size_t more_zeroed);

// Enqueues the fill of the counters, unless that or a kernel has cleared them already.
void passes_zero(gpu_plan *plan, pass_context *passes);

static inline uint64_t passes_items(const pass_context *passes) {
    return passes->task->rows * passes->task->length;
}

// Launches a kernel that walks a list of at most `tiles` tiles with for_tiles(), and gives its `tail_blocks`.
void passes_launch(gpu_plan *plan, const pass_context *passes, kernel_id kernel, block_shape block,
                   uint64_t tiles, const void *params);
uint32_t passes_tail_blocks(const gpu_plan *plan, const pass_context *passes);

// Room for a method's counters, which start at zero.
void *passes_take_zeroed(pass_context *passes, size_t size);

// Reserves the survey's result early, so that a kernel before the survey can set flags in it. NULL if there
// will be no survey.
survey_result *passes_reserve_survey(pass_context *passes);

// Enqueues a survey if the rows are long enough to repay it. survey.h explains `may_halve`.
void passes_survey(gpu_plan *plan, pass_context *passes, bool may_halve);

// A second copy of the items as they are carried, in the outputs where they can hold it. Each segment's part
// lies within its own outputs.
item_columns passes_take_spare(gpu_plan *plan, const pass_context *passes);

#endif
