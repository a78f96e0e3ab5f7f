// The blocks and grids that the plans of lanesort_unique and lanesort_lexsort share.
#ifndef LANESORT_GPU_MARKS_GRIDS_H
#define LANESORT_GPU_MARKS_GRIDS_H

#include "gpu/marks/stretches.h"
#include "gpu/runtime/plan.h"

static inline block_shape group_block(const gpu_plan *plan, uint64_t shared_size) {
    return (block_shape){(uint32_t)plan->tuning->group_threads, (uint32_t)shared_size};
}

// Limits a grid to the `blocks` that the kernel's registers allow on each multiprocessor. More would run as a
// second, partly empty wave.
static inline uint64_t one_wave(const gpu_plan *plan, uint64_t tiles, uint64_t blocks) {
    return min_of(tiles, blocks * plan->queue->limits.multiprocessors);
}

// At most `stretches` stretches of whole tiles, and at least one, that cover `places`.
static inline stretch_cut cut_stretches(uint64_t length, uint64_t places, uint64_t tile_length,
                                        uint64_t stretches) {
    const uint64_t stretch_length = round_up(max_of(divide_up(places, stretches), 1), tile_length);
    return (stretch_cut){length, stretch_length, (uint32_t)max_of(divide_up(places, stretch_length), 1)};
}

#endif
