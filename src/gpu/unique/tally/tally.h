// Groups the keys of an array by counting them.
#ifndef LANESORT_GPU_UNIQUE_TALLY_TALLY_H
#define LANESORT_GPU_UNIQUE_TALLY_TALLY_H

#include "core/unique_job.h"
#include "gpu/runtime/plan.h"

// Whether a table holds every possible key, so that no other method need be enqueued.
bool tally_always_fits(const unique_job *job);

// Writes every output but the indices, if the keys fit a table. Returns the word that is set if they do not.
// That word stays in the workspace; the table is free again afterwards.
const uint32_t *group_by_tally(gpu_plan *plan, const unique_job *job);

#endif
