#include "gpu/sort/rows.h"

#include "gpu/sort/bitonic/bitonic.h"
#include "gpu/sort/clusters/clusters.h"
#include "gpu/sort/compare/compare.h"
#include "gpu/sort/counting/counting.h"
#include "gpu/sort/large_tile/large_tile.h"
#include "gpu/sort/long_segments.h"
#include "gpu/sort/slices/slices.h"
#include "gpu/sort/tile/tile.h"

bool rows_need_no_passes(const gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm) {
    return algorithm == LANESORT_ALGORITHM_BITONIC || task->length <= tile_capacity(plan, task);
}

// Whether slices beat a block for each row. Only such a block can move a payload beside the indices.
static bool rows_are_few(const gpu_plan *plan, const sort_task *task) {
    return task->length >= plan->tuning->slice_min_length &&
           task->rows * plan->tuning->slice_min_blocks <= plan->queue->limits.multiprocessors &&
           !(task->indices.base && task->source.values.base);
}

// Whether large tiles beat the finish. They take less memory, so that a multiprocessor holds two of them.
static bool rows_are_many(const gpu_plan *plan, const sort_task *task) {
    return task->length > plan->tuning->finish_threads * ITEMS_PER_THREAD &&
           task->rows >= (uint64_t)2 * plan->queue->limits.multiprocessors && !has_integers_only(task);
}

static void sort_by_passes(gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm) {
    pass_context passes = long_segments_begin(plan, task);
    sort_long_segments(plan, &passes, algorithm);
}

// A cluster declines 32-bit floats that are not bfloat16 values, so the passes stand by behind it. Setting
// `wanted` gives them a survey. That waits for the clusters, so all later kernels find `declined` final.
static void try_clusters(gpu_plan *plan, const sort_task *task) {
    if (task->order.width == 2) {
        sort_on_clusters(plan, task, NULL);
        return;
    }
    sort_task fallback = *task;
    pass_context passes = long_segments_begin(plan, &fallback);
    uint32_t *const declined = passes_take_zeroed(&passes, sizeof(uint32_t));
    passes_zero(plan, &passes);
    sort_on_clusters(plan, task, declined);
    fallback.wanted = passes.declined = declined;
    sort_long_segments(plan, &passes, LANESORT_ALGORITHM_AUTO);
}

static void sort_automatically(gpu_plan *plan, const sort_task *task) {
    const bool fits_tile = task->length <= tile_capacity(plan, task);
    const bool takes_large_tile = (!fits_tile || rows_are_many(plan, task)) && large_tiles_suit(plan, task);
    if (compare_all_suits(plan, task)) {
        sort_by_comparing_all(plan, task, task->length);
    } else if (lane_rows_suit(plan, task)) {
        sort_lane_rows(plan, task);
    } else if ((rows_are_few(plan, task) || !(fits_tile || takes_large_tile)) && slices_suit(plan, task)) {
        sort_by_slices(plan, task);
    } else if (takes_large_tile) {
        sort_large_tiles(plan, task);
    } else if (fits_tile) {
        sort_by_tiles(plan, task, task->length, false);
    } else if (counting_suits(plan, task)) {
        sort_by_counting(plan, task);
    } else if (clusters_suit(plan, task)) {
        try_clusters(plan, task);
    } else {
        sort_by_passes(plan, task, LANESORT_ALGORITHM_AUTO);
    }
}

void sort_rows(gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm) {
    if (algorithm == LANESORT_ALGORITHM_AUTO) {
        sort_automatically(plan, task);
    } else if (algorithm == LANESORT_ALGORITHM_BITONIC) {
        bitonic_sort(plan, task);
    } else if (rows_need_no_passes(plan, task, algorithm)) {
        sort_by_tiles(plan, task, task->length, false);
    } else {
        sort_by_passes(plan, task, algorithm);
    }
}
