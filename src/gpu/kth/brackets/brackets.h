// A few places of long rows, found in one read.
#pragma once

#include "gpu/kth/rows/params.h"
#include "gpu/runtime/plan.h"

bool brackets_suit(const gpu_plan *plan, const kth_job *job);
void kth_by_brackets(gpu_plan *plan, const kth_rows *rows);
