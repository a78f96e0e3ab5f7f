// What the plans of lanesort_unique and lanesort_lexsort share.
#ifndef LANESORT_GROUP_PLAN_H
#define LANESORT_GROUP_PLAN_H

#include "gpu/plan.h"

static inline block_shape group_block(const sort_plan *plan, uint64_t shared_size) {
    return (block_shape){(uint32_t)plan->tuning->group_threads, (uint32_t)shared_size};
}

// For kernels whose registers admit `blocks` a multiprocessor: more would run as a second, thin wave.
static inline uint64_t one_wave(const sort_plan *plan, uint64_t tiles, uint64_t blocks) {
    return min_of(tiles, blocks * plan->queue->limits.multiprocessors);
}

// At most `chunks` chunks of whole tiles, and at least one, that cover `places`.
static inline chunk_cut cut_chunks(uint64_t length, uint64_t places, uint64_t tile_length, uint64_t chunks) {
    const uint64_t chunk_length = round_up(max_of(divide_up(places, chunks), 1), tile_length);
    return (chunk_cut){length, chunk_length, (uint32_t)max_of(divide_up(places, chunk_length), 1)};
}

enum { IDLE_KEYS, IDLE_INVERSE, IDLE_COUNTS, IDLE_FIRST_INDICES, IDLE_OFFSETS, IDLE_ARRAYS };

// Outputs that are not written until the sort has ended, and meanwhile serve it as buffers.
typedef struct idle_outputs {
    struct {
        char *start;
        uint64_t size;
        uint32_t alignment;
    } arrays[IDLE_ARRAYS];
} idle_outputs;

idle_outputs idle_outputs_of(const unique_job *job);

// A dense array of `length` elements, in the outputs if they have room, else in the workspace.
column borrow_column(sort_plan *plan, idle_outputs *idle, uint64_t length, uint32_t width);

// The same, but of the outputs only `keys_out` will do. Its end is taken, so that its start stays aligned.
column borrow_from_keys(sort_plan *plan, idle_outputs *idle, uint64_t length, uint32_t width);

// Sorts the task's one row. Its scratch is borrowed where it can be, and is free again afterwards.
void sort_borrowing(sort_plan *plan, sort_task task, idle_outputs idle);

#endif
