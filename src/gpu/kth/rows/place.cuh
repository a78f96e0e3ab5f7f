// One place of one row: what the caller asked for, and its outputs.
#pragma once

#include "gpu/device/elements.cuh"
#include "gpu/kth/rows/params.h"

struct Place {
    const kth_rows &rows;
    uint64_t row, number;

    DEVICE uint64_t bits() const {
        const kth_job &job = rows.job;
        if (job.on_host) return rows.listed[number - rows.first_place];
        return job.places ? place_bits(&job, job.per_row ? place_offset(&job, row, number) : number) : 0;
    }

    DEVICE place_ranks ranks(uint64_t length, uint64_t nans) const {
        return ranks_of(&rows.job, bits(), length, nans);
    }

    // `side` is 0 for the first rank and 1 for the last. An index of NO_RANK writes padding. The keys have at
    // least `Narrowest` bytes.
    template <int Narrowest = 1>
    DEVICE void write(uint32_t side, uint64_t key, uint64_t index, double weight) const {
        const kth_job &job = rows.job;
        const uint64_t at = kth_offset(&job, job.out.stride, row, number * outputs_per_place(&job) + side);
        if (job.keys_out)
            store_element(job.keys_out, Narrowest == 8 ? 8 : job.order.width, at, index == NO_RANK ? 0 : key);
        if (job.indices_out) store_index(job.indices_out, job.index_width, at, index);
        if (side == 0) write_weight(&job, row, number, weight);
        if (index == NO_RANK && job.status_out && is_bad_place(&job, bits()))
            *job.status_out = LANESORT_INVALID_ARGUMENT;
    }
};
