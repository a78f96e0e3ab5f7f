// Sorts keys with few values by their tally: the indices and each payload are scattered, and the keys are
// written out from their counts.
#include "cpu/sort/methods.h"
#include "cpu/tally/tally.h"

// A value with fewer keys than this costs more in counters than it saves in comparisons.
enum { KEYS_PER_VALUE = 16 };

typedef struct fill {
    tally *tally;
    char *keys_out;
} fill;

SPECIALIZED void fill_as(fill self, stretch part, size_t width) {
    const key_array *keys = &self.tally->keys;
    const word_format format = bare_format(keys->order);
    const size_t *ends = tally_counters(self.tally, keys->team.threads - 1);
    size_t value = 0;
    for (size_t step = power_of_two_from(self.tally->values); step; step /= 2) {
        if (value + step < self.tally->values && ends[tally_slot(self.tally, value + step - 1)] <= part.start)
            value += step;
    }
    // Every value writes a whole group, of which the next overwrites the excess: a rare value costs no
    // unpredictable branch.
    enum { GROUP = 16 };
    _Alignas(64) char words[(BLOCK_LENGTH + GROUP) * sizeof(uint64_t)];
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        for (size_t filled = 0;; value++) {
            const size_t end = min_of(ends[tally_slot(self.tally, value)] - start, count);
            const uint64_t word = tally_bits(self.tally, value);
            do {
                for (size_t i = 0; i < GROUP; i++) element_store(words + filled * width, i, width, word);
                filled += GROUP;
            } while (filled < end);
            if (end == count) break;
            filled = end;
        }
        team_kernels(keys->team)->decode(&format, words, count, self.keys_out + start * keys->order->width);
    }
}

static void fill_stretch(void *context, stretch part) {
    const fill *self = context;
    self->tally->keys.order->width == 8 ? fill_as(*self, part, 8) : fill_as(*self, part, 4);
}

static bool count_keys(const segment *self, tally *counts) {
    const key_array *keys = &self->keys;
    const cpu_scratch memory = {keys->team.scratch.bytes, keys->team.threads * keys->team.scratch.size};
    if (keys->order->width < 4)
        return cpu_tally_range(counts, keys, 0, narrow_value_count(keys->order), memory);
    // With positions a sort costs more, and ties do not make it cheaper. So looking for few values pays from
    // a shorter length, and for more values.
    const bool positions = carries_positions(self->job);
    if (keys->length * (positions ? 4 : 1) < keys->team.call->tuning->tally_length) return false;
    const size_t most_listed = keys->length / KEYS_PER_LISTED_VALUE * (positions ? 2 : 1);
    // One thread's scratch bounds the values, so that every thread has counters.
    const size_t most_values = positions ? MOST_SCATTERED_VALUES : keys->team.scratch.size / 9;
    return cpu_tally_few(counts, keys, min_of(most_values, keys->length / KEYS_PER_VALUE + 1), most_listed,
                         memory);
}

bool cpu_sort_by_counting(const segment *self) {
    const sort_job *job = self->job;
    tally counts;
    if (!count_keys(self, &counts)) return false;
    const bool fills_keys = job->keys_out && !counts.lossy;
    const size_t arrays = moved_array_count(job) - fills_keys;
    cpu_assign_places(&counts, !job->indices_out && !arrays);
    if (job->indices_out)
        cpu_scatter(&counts, NULL, self->first_index, segment_indices_out(self), job->index_width);
    for (size_t i = 0; i < arrays; i++) {
        // A scatter advances the counters, so the next needs them afresh. Counting again costs less than a
        // permutation would, and no memory.
        if ((i || job->indices_out) && cpu_recount(&counts)) cpu_assign_places(&counts, false);
        const sort_payload array = segment_array(self, i);
        char *to = array.in == array.out ? self->buffer : array.out;
        cpu_scatter(&counts, array.in, 0, to, array.width);
        cpu_copy(self, array.out, to, array.width);
    }
    if (fills_keys)
        cpu_for_each_stretch(self->keys.team, self->keys.length, fill_stretch,
                             &(fill){&counts, segment_keys_out(self)});
    return true;
}
