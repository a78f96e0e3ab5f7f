// The plain radix sort: a stable pass for each key byte that varies.
#ifndef LANESORT_GPU_SORT_RADIX_RADIX_H
#define LANESORT_GPU_SORT_RADIX_RADIX_H

#include "gpu/sort/passes/passes.h"
#include "gpu/sort/radix/params.h"

uint32_t radix_tile_length(const gpu_plan *plan, const pass_context *passes);

// The zeroed bytes in which the kernel notes, for each batch, the digit places that vary.
size_t radix_flags_size(const gpu_plan *plan, const sort_task *task);

// Sorts the context's segments.
void radix_sort(gpu_plan *plan, pass_context *passes);

// Sorts the context's oversized buckets, of which there are at most `max_spans`.
void radix_sort_oversized(gpu_plan *plan, pass_context *passes, uint64_t max_spans);

// For a kernel that sorts `items` in place between phases of its own, by RadixSort::sort_batch(). It writes
// the one span of the list, which has at most `longest` items. Returns the block that the sort needs, which
// has at most `threads`.
block_shape radix_within_kernel(gpu_plan *plan, radix_params *params, key_order order, item_columns items,
                                item_columns scratch, uint64_t longest, uint32_t threads);

#endif
