// Places of very short rows, each of which one thread sorts in its registers.
#pragma once

#include "gpu/kth/rows/params.h"
#include "gpu/runtime/plan.h"

bool threads_suit(const kth_job *job);
void kth_by_threads(gpu_plan *plan, const kth_rows *rows);
