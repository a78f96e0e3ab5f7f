// Copies the first key of each group, and reads the keys only once.
#ifndef LANESORT_GPU_UNIQUE_COMPACT_COMPACT_H
#define LANESORT_GPU_UNIQUE_COMPACT_COMPACT_H

#include "core/unique_job.h"
#include "gpu/runtime/plan.h"
#include "gpu/unique/compact/params.h"

// True only if the keys and their count are all that is asked of the groups.
bool compacting_suits(const gpu_plan *plan, const unique_job *job);

// Enqueues the sample that chooses between marks and compact_keys(), by the words of the returned `state`.
compact_params choose_compacting(gpu_plan *plan, const unique_job *job, const mark_keys_params *source);
void compact_keys(gpu_plan *plan, const compact_params *params);

#endif
