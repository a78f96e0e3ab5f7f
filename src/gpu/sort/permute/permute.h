// Moves a payload after its keys were sorted, by the indices that the sort returned.
#ifndef LANESORT_GPU_SORT_PERMUTE_PERMUTE_H
#define LANESORT_GPU_SORT_PERMUTE_PERMUTE_H

#include "core/sort_job.h"
#include "gpu/runtime/plan.h"

// The size of the widest native word that a payload's elements are made of and aligned to.
uint32_t payload_word(const sort_payload *payload);

void permute_payload(gpu_plan *plan, const sort_job *job, column indices, const sort_payload *payload);

#endif
