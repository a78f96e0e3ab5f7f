// The small steps of a top-k: checking lengths or offsets, and copying sorted winners to the outputs.
#ifndef LANESORT_GPU_TOP_K_TAKE_TAKE_H
#define LANESORT_GPU_TOP_K_TAKE_TAKE_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/rows/params.h"

void top_k_check_lengths(gpu_plan *plan, const top_k_arrays *arrays, uint32_t *status_out);
void top_k_take(gpu_plan *plan, const top_k_arrays *arrays, column keys, column indices);

#endif
