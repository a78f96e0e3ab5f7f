#include "cpu/tally/tally.h"

#include <string.h>

#include "cpu/copy.h"

enum {
    // A dictionary of more words misses L2, and is no faster than a sort.
    MOST_LISTED_VALUES = 1 << 15,
    // In a table so sparse, few words lie outside their home entry, where each visit costs a wrong branch.
    ENTRIES_PER_LISTED_VALUE = 8,
};

// With `dropped`, it leaves out the repeats of heavy keys. Returns the number of slots.
static size_t find_slots(tally *self, size_t start, size_t count, uint32_t *slots, repeat_list *dropped) {
    const cpu_kernels *kernels = team_kernels(self->keys.team);
    const key_order *order = self->keys.order;
    const size_t width = bare_format(order).width;
    // Where the values are all those of a narrow type, a key's ordered bits need no subtraction.
    const bool spans_type = !self->listed && self->low == 0 && self->values == 2 * order->sign;
    WORD_BLOCK(block);
    char *words = spans_type ? (char *)slots : block;
    if (encode_bare(&self->keys, start, count, words) && !self->lossy) self->lossy = true;
    if (dropped) count = kernels->drop_repeats(words, count, width, dropped);
    if (self->listed) {
        width == 4 ? dictionary_number_all(&self->dictionary, words, count, 4, slots)
                   : dictionary_number_all(&self->dictionary, words, count, 8, slots);
        return count;
    }
    if (!spans_type)
        kernels->classify(&(cell_grid){.low = self->low, .reach = self->values - 1}, words, count, width,
                          slots);
    if (self->values > 256) {
        for (size_t i = 0; i < count; i++) slots[i] = spaced_slot(slots[i]);
    }
    return count;
}

void cpu_find_slots(tally *self, size_t start, size_t count, uint32_t *slots) {
    find_slots(self, start, count, slots, NULL);
}

static bool is_full(const tally *self) { return self->dictionary.used > self->dictionary.capacity; }

static void count_stretch(void *context, stretch part) {
    tally *self = context;
    size_t *counters = tally_counters(self, part.chunk);
    if (part.opens_chunk) memset(counters, 0, self->slots * sizeof *counters);
    for (size_t start = part.start; start < part.end && !is_full(self); start += BLOCK_LENGTH) {
        _Alignas(64) uint32_t slots[BLOCK_LENGTH];
        repeat_list dropped;
        const size_t count = find_slots(self, start, min_of(BLOCK_LENGTH, part.end - start), slots, &dropped);
        count_cells(&self->keys, start, count, slots, &dropped, counters);
    }
}

bool cpu_recount(tally *self) {
    return cpu_for_each_stretch(self->keys.team, self->keys.length, count_stretch, self) && !is_full(self);
}

// One thread adds up the counters of all chunks. With this many chunks that takes as long as the counting.
static size_t most_chunks(const key_array *keys, size_t slots) {
    return min_of(keys->team.threads, max_of(square_root_up(2 * keys->length / slots), 1));
}

bool cpu_tally_range(tally *self, const key_array *keys, uint64_t low, size_t values, cpu_scratch memory) {
    *self = (tally){.keys = *keys,
                    .values = values,
                    .low = low,
                    .slots = tally_size(values) / sizeof(size_t),
                    .counters = (size_t *)(void *)memory.bytes};
    self->keys.team.threads = min_of(most_chunks(keys, self->slots), memory.size / tally_size(values));
    return cpu_recount(self);
}

// Adds ever longer prefixes of the keys to the dictionary, up to a few keys for each word that it can take.
// It then extrapolates: the number of values is taken to go on growing as it did in the last doubling.
static bool foresees_few_values(tally *self) {
    enum { KEYS_PER_WORD = 4, TELLING_LENGTH = 2048 };  // at that length, keys that fit repeat 3% of the time
    const size_t capacity = self->dictionary.capacity, block = min_of(capacity, BLOCK_LENGTH);
    size_t read = 0, before = 1, values = 1;
    while (read < KEYS_PER_WORD * capacity) {
        for (const size_t end = max_of(2 * read, block); read < end; read += block) {
            uint32_t slots[BLOCK_LENGTH];
            cpu_find_slots(self, read, block, slots);
        }
        before = values;
        values = self->dictionary.used;
        if (is_full(self) || (read >= TELLING_LENGTH && values > read - read / 64)) return false;
    }
    size_t foreseen = values;
    for (; read < self->keys.length && foreseen <= capacity; read *= 2) foreseen = foreseen * values / before;
    return foreseen <= capacity;
}

static bool tally_by_dictionary(tally *self, const key_array *keys, size_t most_values, cpu_scratch memory) {
    const size_t value_size =
        ENTRIES_PER_LISTED_VALUE * sizeof(uint16_t) + (2 + keys->team.threads) * sizeof(uint64_t);
    most_values = min_of(most_values, MOST_LISTED_VALUES);
    const size_t capacity = min_of(most_values, memory.size / value_size) / 8 * 8;
    if (capacity == 0) return false;

    // A small dictionary can afford to be sparser still.
    const size_t room = min_of(min_of(4 * capacity, MOST_LISTED_VALUES), memory.size / value_size);
    const unsigned bits = bit_length(room * ENTRIES_PER_LISTED_VALUE / 2);
    uint64_t *words = (uint64_t *)(void *)memory.bytes, *listed = words + capacity;
    *self = (tally){
        .keys = *keys, .listed = listed, .slots = capacity, .counters = (size_t *)(listed + capacity)};
    void *table = memset(tally_counters(self, keys->team.threads), 0, sizeof(uint16_t) << bits);
    self->dictionary = (dictionary){table, 64 - bits, words, capacity, 1};
    words[0] = listed[self->values++] = ordered_at(keys, 0);
    if (!foresees_few_values(self) || !cpu_recount(self)) return false;

    for (size_t entry = 0; entry >> bits == 0; entry++) {
        const uint16_t number = self->dictionary.table[entry];
        if (number) listed[self->values++] = words[number];
    }
    team_kernels(keys->team)->sort(listed, self->values, sizeof *listed, 0, (cpu_scratch){0});
    return true;
}

bool cpu_tally_few(tally *self, const key_array *keys, size_t most_values, size_t most_listed,
                   cpu_scratch memory) {
    const word_span span = cpu_find_key_span(keys, most_values - 1);
    const uint64_t reach = span.max - span.min;
    if (reach < most_values && tally_size(reach + 1) <= memory.size) {
        return cpu_tally_range(self, keys, span.min, reach + 1, memory);
    }
    return tally_by_dictionary(self, keys, min_of(most_values, most_listed), memory);
}

SPECIALIZED void assign_places_as(tally *self, size_t chunks, bool ends) {
    const size_t values = self->values, slots = self->slots;
    for (size_t value = 0, total = 0; value < values; value++) {
        size_t *counter = self->counters + tally_slot(self, value);
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            const size_t start = total;
            total += counter[chunk * slots];
            counter[chunk * slots] = ends ? total : start;
        }
    }
}

void cpu_assign_places(tally *self, bool ends) {
    const size_t chunks = self->keys.team.threads;
    chunks == 1 ? assign_places_as(self, 1, ends) : assign_places_as(self, chunks, ends);
}

typedef struct scatter {
    tally *tally;
    const char *in;
    char *out;
    size_t first_index, width;
} scatter;

SPECIALIZED void scatter_as(scatter self, stretch part, bool indices, size_t width) {
    size_t *places = tally_counters(self.tally, part.chunk);
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        _Alignas(64) uint32_t slots[BLOCK_LENGTH];
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        cpu_find_slots(self.tally, start, count, slots);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            char *to = self.out + places[slots[i]]++ * width;
            if (indices) element_store(to, 0, width, self.first_index + start + i);
            if (!indices) memcpy(to, self.in + (start + i) * width, width);
            __builtin_prefetch(to + 64, 1);  // the hardware cannot follow so many streams
        }
    }
}

static void scatter_stretch(void *context, stretch part) {
    const scatter *self = context;
    if (self->in) {
        WITH_CONSTANT_WIDTH(self->width, scatter_as, *self, part, false);
    } else {
        self->width == 4 ? scatter_as(*self, part, true, 4) : scatter_as(*self, part, true, 8);
    }
}

void cpu_scatter(tally *self, const void *in, size_t first_index, void *out, size_t width) {
    cpu_for_each_stretch(self->keys.team, self->keys.length, scatter_stretch,
                         &(scatter){self, in, out, first_index, width});
}
