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

// Writes the ordered bits of SAMPLE_LENGTH keys from all over the array, ascending.
void cpu_sample_keys(const key_array *keys, uint64_t *sample);

// The least and greatest ordered bits of an array that is not empty. As soon as two lie more than `widest`
// apart, it returns a span that holds those two.
word_span cpu_find_key_span(const key_array *keys, uint64_t widest);
