// The radix sort's parameters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_RADIX_PARAMS_H
#define LANESORT_GPU_SORT_RADIX_PARAMS_H

#include "gpu/sort/passes/params.h"

enum {
    RADIX_STATE_SIZE = 512,  // bytes of shared memory for a RadixState
    PACKED_PER_THREAD = 32,  // items; two keys share a register
};

typedef struct radix_params {
    key_order order;
    uint32_t value_width;
    // The last move writes `target`. Those before it write `scratch` and `spare` by turns.
    item_columns source, target, scratch, spare;
    bool in_place;      // the first move must write `scratch`
    bool source_final;  // if no digit varies, the source is the answer already

    span_list list;  // without spans: `rows` rows of `length`
    uint64_t rows, length, row_tiles;
    const survey_result *survey;

    uint32_t batch_spans, portion_tiles;
    uint32_t look_ahead;  // a block prefetches the tile this far beyond its own; 0: none
    phase_progress *progress;
    uint32_t *varying;      // for each batch, a bit for each digit place
    counter64 *histograms;  // for each span of a batch and each digit place, MAX_DIGITS counts
    counter64 *bases;       // for each portion of a batch, MAX_DIGITS positions
    uint32_t *look_back;    // for each tile of a batch, MAX_DIGITS counts
    struct {
        uint32_t keys, values, counters, shifts, state, scan_storage;
    } shared;
} radix_params;

#endif
