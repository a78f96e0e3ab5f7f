// Writes the outputs of lanesort_unique.
#pragma once

#include "core/unique_job.h"
#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"

// Each function ignores an output that was not asked for, and a group beyond the capacity.
struct GroupWriter {
    static constexpr uint64_t NO_INDEX = ~uint64_t{0};

    const group_outputs &out;
    uint32_t key_width;

    DEVICE void key(uint64_t group, uint64_t bits) const {
        if (out.keys && group < out.capacity) store_element(out.keys, key_width, group, bits);
    }
    DEVICE void count(uint64_t group, uint64_t value) const {
        if (out.counts && group < out.capacity) store_index(out.counts, out.index_width, group, value);
    }
    DEVICE void first(uint64_t group, uint64_t position) const {
        if (out.first_indices && group < out.capacity)
            store_index(out.first_indices, out.index_width, group, position);
    }
    DEVICE void offset(uint64_t group, uint64_t place) const {
        if (out.offsets && group <= out.capacity) store_index(out.offsets, out.index_width, group, place);
    }

    // Exactly one thread calls this, once, so that a status in mapped host memory can be polled.
    DEVICE void report_numbers(bool has_strays) const {
        if (out.status) *out.status = has_strays ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    }

    // The whole grid writes the number of groups, the last one's end, and the padding.
    DEVICE void close(uint64_t groups, uint64_t elements) const {
        if (grid_thread() == 0) {
            if (out.count) *out.count = groups;
            offset(groups, elements);
        }
        if (!out.padded) return;
        for (uint64_t group = groups + grid_thread(); group < out.capacity; group += grid_threads()) {
            key(group, 0);
            count(group, 0);
            first(group, NO_INDEX);
            offset(group + 1, elements);
        }
    }
};
