// A dense array of keys, and what a look at them tells before a method is chosen.
#pragma once

#include "cpu/team.h"

enum {
    SAMPLE_LENGTH = 1024,    // shows every value or cluster that holds a hundredth of the keys
    PREFETCH_DISTANCE = 32,  // elements of a gather that cover a trip to memory
};

typedef struct key_array {
    const key_order *order;
    const char *bits;
    size_t length;
    cpu_team team;
} key_array;

static inline const char *key_at(const key_array *keys, size_t position) {
    return keys->bits + position * keys->order->width;
}

static inline uint64_t ordered_at(const key_array *keys, size_t position) {
    return ordered_bits(keys->order, element_load(keys->bits, position, keys->order->width));
}

// Writes the words of `count` keys. Returns whether one is lossy.
static inline bool encode_range(const key_array *keys, const word_format *format, size_t start, size_t count,
                                void *words) {
    return team_kernels(keys->team)->encode(format, key_at(keys, start), count, start, words);
}

// The same for words that are just the ordered bits.
static inline bool encode_bare(const key_array *keys, size_t start, size_t count, void *words) {
    const word_format format = bare_format(keys->order);
    return encode_range(keys, &format, start, count, words);
}

// Counts the cells of the block of keys from `start` on, and their dropped repeats. It fetches a later block
// meanwhile, so that the memory works while the counters do.
static inline void count_cells(const key_array *keys, size_t start, size_t count, const uint32_t *cells,
                               const repeat_list *dropped, size_t *counters) {
    const size_t width = keys->order->width;
    const char *later = key_at(keys, start + 2 * (size_t)BLOCK_LENGTH);
    for (size_t i = 0; i < dropped->length; i++) counters[cells[i]] += dropped->counts[i];
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(later + i * width);
        for (size_t j = 0; j < 8; j++) counters[cells[i + j]]++;
    }
    for (; i < count; i++) counters[cells[i]]++;
}

// Key i of a sample of `count`. An irregular place within each stride keeps periodic keys from showing one
// value.
static inline uint64_t sample_key(const key_array *keys, size_t i, size_t count) {
    const size_t jitter = (i * i * 0x9e3779b97f4a7c15 >> 32) * (keys->length / count) >> 32;
    return element_load(keys->bits, i * keys->length / count + jitter, keys->order->width);
}

// The first place in sorted keys whose ordered bits are at least `bits`.
size_t cpu_find_place(const key_array *sorted, uint64_t bits);

// Writes the ordered bits of SAMPLE_LENGTH keys from all over the array, ascending.
void cpu_sample_keys(const key_array *keys, uint64_t *sample);

// The least and greatest ordered bits of an array that is not empty. As soon as two lie more than `widest`
// apart, it returns a span that holds those two.
word_span cpu_find_key_span(const key_array *keys, uint64_t widest);
