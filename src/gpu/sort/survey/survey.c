#include "gpu/sort/survey/survey.h"

// A sort with a `wanted` word always gets a survey, whose result makes the later kernels return if the word
// is 0.
bool survey_suits(const gpu_plan *plan, const sort_task *task) {
    return task->rows * task->length >= plan->tuning->survey_min || task->wanted;
}

survey_params survey_params_of(const sort_task *task, bool may_halve, survey_result *result) {
    return (survey_params){
        .order = task->order,
        .copy = {task->source, task->target, task->indices},
        .rows = task->rows,
        .length = task->length,
        .refuted = may_halve ? 0 : SURVEY_WIDE_RANGE | SURVEY_LOW_BITS,
        .wanted = task->wanted,
        .result = result,
    };
}

void survey_rows(gpu_plan *plan, const sort_task *task, const survey_params *params) {
    const uint64_t tiles = task->rows * divide_up(task->length, (uint64_t)SURVEY_THREADS * ITEMS_PER_THREAD);
    plan_launch(plan, by_width(task, KERNEL_survey_32, KERNEL_survey_64),
                (block_shape){SURVEY_THREADS, SCAN_STORAGE_SIZE},
                min_of(tiles, (uint64_t)SURVEY_BLOCKS * plan->queue->limits.multiprocessors), params);
}
