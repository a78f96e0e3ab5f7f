// The parameters of rows.cu, parts.cu and mask.cu.
#pragma once

#include "core/filter_job.h"
#include "gpu/kth/entries/params.h"

enum {
    PART_BINS_PER_THREAD = 8,
    FILTER_ROUNDS = 2,  // of weighing; the second serves rows whose first bin is too full for the list
};

// Survey r lists the entries in the bin that weighing r - 1 has chosen. Survey 0 takes all within the top k.
typedef struct filter_row {
    uint64_t limits[FILTER_ROUNDS + 1];  // what was left of the mass limit when each survey began
    uint64_t weighed[FILTER_ROUNDS][2];  // the range of each weighing
    uint32_t listed[FILTER_ROUNDS + 1];
    uint32_t is_tied;  // all that survey 1 found have one key, so their counts place the cut
} filter_row;

typedef struct filter_params {
    filter_job job;

    // The first `known` places of each row's sort, or with 0 only the last of its top k. NULL: all logits
    // count.
    const void *top_logits;
    const uint32_t *top_positions;
    uint32_t known;

    // Only for parts.cu.
    uint64_t *cuts;  // the last entry that stays in each row; NULL: that of the top k
    filter_row *rows;
    uint64_t *ranges;  // the least and greatest entry, for each row, survey and part
    uint32_t *counts;  // of the entries that survey 1 found, for each row and part
    counter64 *bins;   // for each row and weighing
    uint64_t *lists;
    uint32_t capacity, round;

    uint32_t parts, part_length;  // of a row
    uint32_t stashed;             // logits of each share, in rows.cu
    narrow_shared shared;
} filter_params;
