// Numbers the distinct words that it is shown: a hash table that many threads fill at once, without a lock.
#pragma once

#include <stdatomic.h>

#include "core/element.h"

// Number 0 belongs to a word that the table does not hold. An empty entry therefore names that word, and no
// value has to be reserved.
typedef struct dictionary {
    _Atomic uint16_t *table;  // 2^(64 - shift) numbers
    unsigned shift;
    uint64_t *words;  // by number
    size_t capacity;
    atomic_size_t used;  // numbers, including a few that threads took in vain; above `capacity` once full
} dictionary;

SPECIALIZED size_t home_entry(uint64_t word, unsigned shift) { return word * 0x9e3779b97f4a7c15 >> shift; }

// Adds the word if it is new. If that fails, the dictionary is full and the result is 0.
static inline uint16_t dictionary_number(dictionary *self, uint64_t word) {
    enum { MOST_PROBES = 32 };  // bounds the time on words that collide; by chance it is never reached
    size_t own = 0;
    for (size_t probe = 0; probe < MOST_PROBES && own < self->capacity; probe++) {
        _Atomic uint16_t *entry =
            &self->table[(home_entry(word, self->shift) + probe) & UINT64_MAX >> self->shift];
        uint16_t number = *entry;
        if (number == 0 && word != self->words[0]) {
            if (own == 0) own = self->used++;
            if (own >= self->capacity) break;
            self->words[own] = word;
            if (atomic_compare_exchange_strong(entry, &number, (uint16_t)own)) return (uint16_t)own;
        }
        if (self->words[number] == word) return number;
    }
    self->used += self->capacity;
    return 0;
}

SPECIALIZED void dictionary_number_all(dictionary *self, const char *words, size_t count, size_t width,
                                       uint32_t *numbers) {
    _Atomic uint16_t *table = self->table;
    const uint64_t *known = self->words;
    const unsigned shift = self->shift;
    for (size_t i = 0; i < count; i++) {
        // Most words lie at their home entry. The loop over those has no call in it, so it unrolls.
#pragma GCC unroll 4
        for (; i < count; i++) {
            const uint64_t word = element_load(words, i, width);
            numbers[i] = atomic_load_explicit(&table[home_entry(word, shift)], memory_order_acquire);
            if (known[numbers[i]] != word) break;
        }
        if (i < count) numbers[i] = dictionary_number(self, element_load(words, i, width));
    }
}
