// What the blocks and the sieve share: both stream parts of long rows past a bound from a sample.
#ifndef LANESORT_GPU_TOP_K_STREAM_STREAM_H
#define LANESORT_GPU_TOP_K_STREAM_STREAM_H

#include "gpu/runtime/plan.h"
#include "gpu/top_k/params.h"

enum { MIN_STREAM_THREADS = 64 };

// In bytes. An entry is a rank above a position, which are equally wide.
uint32_t entry_half_width(const gpu_plan *plan, const top_k_arrays *arrays);
uint64_t entry_width(const gpu_plan *plan, const top_k_arrays *arrays);
bool has_wide_entries(const gpu_plan *plan, const top_k_arrays *arrays);

uint64_t most_stream_threads(const gpu_plan *plan, const top_k_arrays *arrays);
uint64_t wanted_stream_blocks(const gpu_plan *plan);

// Lays out the shared memory in `shared`.
block_shape stream_shape(top_k_shared *shared, uint64_t threads, uint64_t entries_size);

uint32_t part_length_for(uint64_t length, uint64_t parts);

// About `count` samples, whose threshold errs on the safe side by `sigmas` standard deviations.
top_k_sampling sampling_for(uint64_t length, uint64_t k, uint64_t count, uint64_t sigmas);

#endif
