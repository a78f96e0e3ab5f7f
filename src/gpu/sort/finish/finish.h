// The finish: gathers each bundle of a level's buckets from its runs, sorts it on chip and writes it to its
// place. It has three kernels:
//   finish.cu        sorts any items
//   finish_keys.cu   is faster for 32-bit keys that carry nothing
//   finish_words.cu  is faster for smooth keys of the wide level whose whole item fits 64 bits
// A plan runs at most one of the faster two, and then finish.cu on the bundles that it has handed back.
#ifndef LANESORT_GPU_SORT_FINISH_FINISH_H
#define LANESORT_GPU_SORT_FINISH_FINISH_H

#include "gpu/sort/finish/params.h"
#include "gpu/sort/passes/passes.h"

typedef struct finish_shape {
    uint32_t threads;        // of finish.cu and finish_keys.cu
    uint32_t words_threads;  // of finish_words.cu; 0: it is not used
} finish_shape;

typedef struct finish_job {
    finish_shape shape;
    const uint16_t *runs;  // the items lie in the context's scratch
    const survey_result *survey;
    const uint32_t *declined;  // NULL, or the word that the level sets if it declines
    uint64_t likely_tiles;     // sizes the grid; 0: as many as there can be
    bool may_be_uneven;        // the bundles may all be for finish.cu, even with a faster kernel
    uint64_t max_buckets, max_segments;
    bundle_params bundle;
} finish_job;

// Whether the items are 32-bit keys that carry nothing, which have kernels of their own.
static inline bool finishes_keys_only(const pass_context *passes) {
    return !passes->value_width && passes->task->order.width == 4;
}

// The longest bundle.
uint32_t finish_capacity(const pass_context *passes, finish_shape shape);

// The most threads, up to `limit`, of a block of finish_words.cu that fits `shared_size`; 0 if the items are
// not words.
uint32_t finish_words_threads(const pass_context *passes, uint64_t limit, uint64_t shared_size);

// Takes the list, and returns the parameters for the level's kernel that fills it with bundles of up to
// `bundle_length`.
bundle_params finish_begin(gpu_plan *plan, pass_context *passes, finish_job *job, uint64_t bundle_length);

void finish_bundles(gpu_plan *plan, const pass_context *passes, const finish_job *job);

#endif
