#include "gpu/top_k/stream/stream.h"

#include "gpu/sort/task.h"

enum {
    MAX_PART = 1 << 30,  // kernels index a part with 32 bits
    PART_UNIT = 512,     // a warp's share of a tile, so that parts keep their row's alignment
    MIN_SPACING = 16,    // between samples: denser ones would cost as much as reading the row
};

uint32_t entry_half_width(const gpu_plan *plan, const top_k_arrays *arrays) {
    return arrays->order.width == 8 ? 8 : carried_index_width(plan, arrays->length, 8);
}

bool has_wide_entries(const gpu_plan *plan, const top_k_arrays *arrays) {
    return entry_half_width(plan, arrays) == 8;
}

uint64_t entry_width(const gpu_plan *plan, const top_k_arrays *arrays) {
    return 2 * entry_half_width(plan, arrays);
}

// Wide entries take twice the registers.
uint64_t most_stream_threads(const gpu_plan *plan, const top_k_arrays *arrays) {
    return max_of(MIN_STREAM_THREADS, plan->tuning->top_k_threads / (has_wide_entries(plan, arrays) ? 2 : 1));
}

uint64_t wanted_stream_blocks(const gpu_plan *plan) {
    return plan->queue->limits.multiprocessors * plan->tuning->top_k_blocks;
}

block_shape stream_shape(top_k_shared *shared, uint64_t threads, uint64_t entries_size) {
    block_shape shape = {(uint32_t)threads, 0};
    shared->entries = shared_take(&shape, entries_size);
    shared->bins = shared_take(&shape, threads * TOP_K_BINS_PER_THREAD * sizeof(uint32_t));
    shared->notes = shared_take(&shape, TOP_K_NOTES_SIZE);
    shared->bound = shared_take(&shape, TOP_K_BOUND_SIZE);
    shared->scan_storage = shared_take(&shape, SCAN_STORAGE_SIZE);
    return shape;
}

uint32_t part_length_for(uint64_t length, uint64_t parts) {
    return (uint32_t)min_of(round_up(divide_up(length, max_of(parts, 1)), PART_UNIT), MAX_PART);
}

// The number of samples among a row's best k varies no more than a Poisson count of mean k / spacing,
// whatever the keys. If it reaches `wanted`, fewer than k entries may pass the bound, and the kernel must
// retry.
top_k_sampling sampling_for(uint64_t length, uint64_t k, uint64_t count, uint64_t sigmas) {
    const uint64_t spacing = max_of(divide_up(length, count), MIN_SPACING);
    const uint64_t wanted =
        divide_up(k, spacing) + square_root_up(divide_up(sigmas * sigmas * k, spacing)) + sigmas;
    return (top_k_sampling){(uint32_t)divide_up(length, spacing), (uint32_t)spacing, (uint32_t)wanted};
}
