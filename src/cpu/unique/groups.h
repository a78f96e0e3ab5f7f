// The two ways in which unique finds its groups, and the outputs that both write.
#pragma once

#include "core/unique_job.h"
#include "cpu/tally/tally.h"

#define NO_INDEX UINT64_MAX

static inline size_t element_size(const unique_job *job) {
    return job->rows.columns * job->rows.first.order.width;
}

SPECIALIZED void put_index(const group_outputs *out, void *array, size_t at, uint64_t value) {
    if (array) element_store(array, at, out->index_width == 4 ? 4 : 8, value);
}

// A group's end is the next one's start, so the group just beyond the capacity still has an offset.
SPECIALIZED void put_extent(const group_outputs *out, size_t group, size_t start, size_t count) {
    if (group <= out->capacity) put_index(out, out->offsets, group, start);
    if (group < out->capacity) put_index(out, out->counts, group, count);
}

// Each writes all outputs for the groups that there are, and the inverse, and returns the number of groups.

// The groups are the values of a tally, and for numbered keys also those that do not occur. `numbers` has
// room for an entry a slot. It also writes the indices if `scatters` is set.
size_t cpu_emit_tally(const unique_job *job, tally *counts, uint32_t *numbers, bool scatters);

// The elements in the order of their groups.
typedef struct sequence {
    key_rows rows;        // where `heads` is NULL, they are in that order; else they are the input
    const void *indices;  // NULL: each element's place is its index, or no output needs it
    uint32_t index_width;
    const bool *heads;  // which elements differ from the one before
} sequence;

// The groups are equal neighbours.
size_t cpu_emit_sequence(const unique_job *job, const sequence *elements, cpu_team team);
