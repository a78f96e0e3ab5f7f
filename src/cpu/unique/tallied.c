// Writes the groups of keys that have been tallied. Only the outputs that need positions read the keys again.
#include <string.h>

#include "cpu/unique/groups.h"

typedef struct tallied {
    const group_outputs *out;
    tally *counts;
    const uint32_t *numbers;  // the group of each slot; NULL if the inverse is not wanted
    bool finds_firsts;        // whether the counters become each chunk's first positions
} tallied;

static void revisit_stretch(void *context, stretch part) {
    const tallied self = *(const tallied *)context;
    const group_outputs out = *self.out;
    size_t *firsts = tally_counters(self.counts, part.chunk);
    if (part.opens_chunk) memset(firsts, 0xff, self.counts->slots * sizeof *firsts);
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        _Alignas(64) uint32_t slots[BLOCK_LENGTH];
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        cpu_find_slots(self.counts, start, count, slots);
        for (size_t i = 0; self.finds_firsts && i < count; i++)
            firsts[slots[i]] = min_of(firsts[slots[i]], start + i);
        for (size_t i = 0; self.numbers && i < count; i++)
            put_index(&out, out.inverse, start + i, self.numbers[slots[i]]);
    }
}

static void put_firsts(const group_outputs *out, tally *counts, bool keeps_empty) {
    const size_t width = counts->keys.order->width;
    for (size_t value = 0, group = 0; value < counts->values && group < out->capacity; value++) {
        const size_t slot = tally_slot(counts, value);
        size_t first = NO_INDEX;
        for (size_t chunk = 0; chunk < counts->keys.team.threads && first == NO_INDEX; chunk++)
            first = tally_counters(counts, chunk)[slot];
        if (first == NO_INDEX && !keeps_empty) continue;
        put_index(out, out->first_indices, group, first);
        if (out->keys && counts->lossy)
            element_store(out->keys, group, width, element_load(counts->keys.bits, first, width));
        group++;
    }
}

size_t cpu_emit_tally(const unique_job *job, tally *counts, uint32_t *numbers, bool scatters) {
    const group_outputs out = job->out;
    const key_array *keys = &counts->keys;
    const word_format format = bare_format(keys->order);
    const bool numbered = job->grouping == LANESORT_GROUPING_NUMBERED;
    const bool inverts = out.inverse && !numbered;
    cpu_assign_places(counts, false);

    size_t groups = 0;
    for (size_t value = 0, start = 0, end = 0; value < counts->values; value++, start = end) {
        if (value % BLOCK_LENGTH == 0 && cpu_stops(keys->team.call, BLOCK_LENGTH)) return 0;
        end = value + 1 < counts->values ? counts->counters[tally_slot(counts, value + 1)] : keys->length;
        if (end == start && !numbered) continue;
        put_extent(&out, groups, start, end - start);
        if (out.keys && groups < out.capacity) {
            char word[sizeof(uint64_t)];
            element_store(word, 0, format.width, tally_bits(counts, value));
            team_kernels(keys->team)
                ->decode(&format, word, 1, (char *)out.keys + groups * keys->order->width);
        }
        if (inverts) numbers[tally_slot(counts, value)] = (uint32_t)groups;
        groups++;
    }
    if (scatters) cpu_scatter(counts, NULL, 0, out.indices, out.index_width);

    // A lossy key's bits are those of its group's first element.
    tallied self = {&out, counts, inverts ? numbers : NULL, out.first_indices || (out.keys && counts->lossy)};
    const bool revisited = (inverts || self.finds_firsts) &&
                           cpu_for_each_stretch(keys->team, keys->length, revisit_stretch, &self);
    if (revisited && self.finds_firsts) put_firsts(&out, counts, numbered);
    return groups;
}
