// Shortens long rows before they are sorted, where k is too large for a block.
#ifndef LANESORT_GPU_TOP_K_SIEVE_SIEVE_H
#define LANESORT_GPU_TOP_K_SIEVE_SIEVE_H

#include "gpu/runtime/plan.h"
#include "gpu/sort/task.h"
#include "gpu/top_k/rows/params.h"

// Lists in input order enough of each row's keys to hold its top k, pads them to one length, and returns the
// sort of those lists, in place. The values are the positions.
sort_task top_k_sieve(gpu_plan *plan, const top_k_arrays *arrays, uint64_t padding_key);

// The length of those lists.
uint64_t top_k_sieve_length(const gpu_plan *plan, const top_k_arrays *arrays);

#endif
