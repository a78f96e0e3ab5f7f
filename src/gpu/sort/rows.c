#include "gpu/sort/rows.h"

#include "gpu/sort/bitonic/bitonic.h"
#include "gpu/sort/compare/compare.h"
#include "gpu/sort/counting/counting.h"
#include "gpu/sort/long_segments.h"
#include "gpu/sort/slices/slices.h"
#include "gpu/sort/tile/tile.h"

bool rows_need_no_passes(const gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm) {
    return algorithm == LANESORT_ALGORITHM_BITONIC || task->length <= tile_capacity(plan, task);
}

void sort_rows(gpu_plan *plan, const sort_task *task, lanesort_algorithm algorithm) {
    if (algorithm == LANESORT_ALGORITHM_BITONIC) {
        bitonic_sort(plan, task);
    } else if (algorithm == LANESORT_ALGORITHM_AUTO && compare_all_suits(plan, task)) {
        sort_by_comparing_all(plan, task, task->length);
    } else if (algorithm == LANESORT_ALGORITHM_AUTO && lane_rows_suit(plan, task)) {
        sort_lane_rows(plan, task);
    } else if (algorithm == LANESORT_ALGORITHM_AUTO && slices_suit(plan, task)) {
        sort_by_slices(plan, task);
    } else if (rows_need_no_passes(plan, task, algorithm)) {
        sort_by_tiles(plan, task, task->length, false);
    } else if (algorithm == LANESORT_ALGORITHM_AUTO && counting_suits(plan, task)) {
        sort_by_counting(plan, task);
    } else {
        pass_context passes = long_segments_begin(plan, task);
        sort_long_segments(plan, &passes, algorithm);
    }
}
