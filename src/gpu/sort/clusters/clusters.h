// Sorts rows of 16-bit keys, each in the shared memory of one cluster of blocks. Floats of 32 bits count as
// such if they hold bfloat16 values, as a model's logits often do.
#ifndef LANESORT_GPU_SORT_CLUSTERS_CLUSTERS_H
#define LANESORT_GPU_SORT_CLUSTERS_CLUSTERS_H

#include "gpu/sort/task.h"

bool clusters_suit(gpu_plan *plan, const sort_task *task);

// For keys of 32 bits, `declined` is a word in device memory that holds 0. It is set if the rows are still to
// be sorted. The source is then unchanged, but the outputs may be partly written.
void sort_on_clusters(gpu_plan *plan, const sort_task *task, uint32_t *declined);

#endif
