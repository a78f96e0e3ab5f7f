// The words of a segment, from which the direct sort, the partition and the merge all get their outputs.
#pragma once

#include "cpu/sort/segment.h"

// A method gets the format's order, width and position bits, and completes it.
typedef struct word_array {
    const segment *segment;
    word_format format;
    char *words;
    char *keys_out;     // or NULL
    permutation order;  // receives the positions, if the words have any
    bool unpacked;      // whether the method has called cpu_unpack_range on all of them
} word_array;

static inline bool may_drop_bits(const word_format *format) {
    return 8 * format->order->width + format->position_bits > 64;
}

// Drops as few low bits of the keys in `span` as leave room for the positions.
static inline void fit_format(word_format *format, word_span span) {
    format->base = span.min;
    format->dropped_bits = shift_to_fit(span.max - span.min, 64 - format->position_bits);
}

// Whether words that tie above their positions may stand for keys that do not.
static inline bool hides_order(const word_format *format) { return format->dropped_bits && format->lossy; }

// Whether cpu_unpack writes the keys. Otherwise they are not asked for, or must be gathered.
static inline bool yields_keys(const word_array *self) {
    return self->keys_out && !(self->format.lossy && self->format.position_bits);
}

// Overwrites `count` 8-byte words with those that `format` gives the keys at their positions.
void cpu_encode_again(const key_array *keys, const word_format *format, char *words, size_t count);

// Sorts words by their keys, dropped bits included, and by position, with the team of `keys`. Where the
// format hides order, only the positions in the words mean anything afterwards.
void cpu_sort_words(const key_array *keys, const word_format *format, char *words, size_t count);

// The same for 8-byte words with positions that are sorted already: wholly if the format drops bits, else by
// the bits above the positions.
void cpu_settle_ties(const key_array *keys, const word_format *format, char *words, size_t count);

// Whether a method may unpack ranges in any order, once it has encoded all keys.
bool cpu_unpacks_early(const word_array *self);

// Turns sorted words into keys and entries of the permutation.
void cpu_unpack_range(const word_array *self, const cpu_team *team, size_t start, size_t end);

// Does all of that which the method has left undone.
void cpu_unpack(word_array *self);
