// Places of any rows or segments, taken from their sort.
#pragma once

#include "gpu/kth/rows/params.h"
#include "gpu/runtime/plan.h"

void kth_by_sorting(gpu_plan *plan, const kth_rows *rows);
