// Counts keys that have few values, in one read, for sort and unique. Each chunk of the keys has a counter
// for each value, in the slot that a key finds by subtraction if the values lie close, or else in a
// dictionary.
#pragma once

#include "cpu/keys.h"
#include "cpu/tally/dictionary.h"

enum {
    // A scatter to more places misses L2 with every store, and a sort is faster.
    MOST_SCATTERED_VALUES = 1 << 13,
    // Adding a word to a dictionary and ordering it costs as much as a few dozen look-ups.
    KEYS_PER_LISTED_VALUE = 64,
};

typedef struct tally {
    key_array keys;          // its team has a thread for each chunk
    size_t values;           // they are indexed in ascending order; without a dictionary some may not occur
    uint64_t low;            // without a dictionary, value i has the ordered bits low + i
    const uint64_t *listed;  // with one, it has listed[i]
    dictionary dictionary;
    size_t slots;
    size_t *counters;
    atomic_bool lossy;  // as `encode` says
} tally;

// Where value i has its counter if there is no dictionary. A cache line stays unused after every 256, or else
// keys that differ only in their high bytes would compete for two cache sets.
static inline uint32_t spaced_slot(uint32_t value) { return value + (value >> 8 << 3); }

// The bytes of one chunk's counters for so many values, in whole cache lines.
static inline size_t tally_size(size_t values) {
    return round_up(spaced_slot((uint32_t)values), 8) * sizeof(size_t);
}

static inline size_t tally_slot(tally *self, size_t value) {
    return self->listed ? dictionary_number(&self->dictionary, self->listed[value])
                        : spaced_slot((uint32_t)value);
}

static inline uint64_t tally_bits(const tally *self, size_t value) {
    return self->listed ? self->listed[value] : self->low + value;
}

static inline size_t *tally_counters(const tally *self, size_t chunk) {
    return self->counters + chunk * self->slots;
}

// Counts the `values` values from `low` on, of which the last also stands for all keys outside them. `memory`
// holds tally_size(values) bytes for one chunk at least. Returns false if the call has stopped.
bool cpu_tally_range(tally *self, const key_array *keys, uint64_t low, size_t values, cpu_scratch memory);

// Counts keys whose values are unknown. Returns false, usually at little cost, if there are too many: more
// than `most_values`, more than `memory` has counters for, or more than `most_listed` that lie far apart. It
// also returns false if the call has stopped.
bool cpu_tally_few(tally *self, const key_array *keys, size_t most_values, size_t most_listed,
                   cpu_scratch memory);

// Counts the same keys again. Returns false if the call has stopped.
bool cpu_recount(tally *self);

// Writes the slots of at most a block of keys.
void cpu_find_slots(tally *self, size_t start, size_t count, uint32_t *slots);

// Turns each count into the place in the sorted order at which the chunk's keys of that value start, or end.
void cpu_assign_places(tally *self, bool ends);

// Moves each key's element of `in` to its place in `out`, which turns the starts into ends. Without `in`, a
// key's element is its position plus `first_index`.
void cpu_scatter(tally *self, const void *in, size_t first_index, void *out, size_t width);
