// Writes the inverse of a long sorted sequence window by window.
#ifndef LANESORT_GROUP_INVERSE_H
#define LANESORT_GROUP_INVERSE_H

#include "gpu/group_plan.h"

bool inverse_needs_windows(const sort_plan *plan, const unique_job *job);

// Before the other outputs, which it borrows. Its workspace is free again afterwards.
void invert_by_windows(sort_plan *plan, const unique_job *job, const emit_params *runs, idle_outputs idle);

#endif
