// What the blocks and the sieve share. Both cut long rows into parts, and a block reads its part once and
// picks out the entries below a bound that came from a sample.
#ifndef LANESORT_GPU_TOP_K_STREAM_STREAM_H
#define LANESORT_GPU_TOP_K_STREAM_STREAM_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/stream/params.h"

enum { MIN_STREAM_THREADS = 64 };

// Widths are in bytes. Entries are wide, with halves of 8 bytes, if the keys or the positions need that.
uint32_t entry_half_width(const gpu_plan *plan, const top_k_arrays *arrays);
uint64_t entry_width(const gpu_plan *plan, const top_k_arrays *arrays);
bool has_wide_entries(const gpu_plan *plan, const top_k_arrays *arrays);

uint64_t most_stream_threads(const gpu_plan *plan, const top_k_arrays *arrays);
uint64_t wanted_stream_blocks(const gpu_plan *plan);

// Lays out the shared memory in `shared`.
block_shape stream_shape(top_k_shared *shared, uint64_t threads, uint64_t entries_size);

uint32_t part_length_for(uint64_t length, uint64_t parts);

// Plans about `count` samples. Their bound lets k entries pass with a margin of `sigmas` standard deviations.
top_k_sampling sampling_for(uint64_t length, uint64_t k, uint64_t count, uint64_t sigmas);

#endif
