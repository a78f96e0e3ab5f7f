// Passes over a block: which words lie in a bracket, and which equal a word.
#pragma once

#include <string.h>

#include "vector.h"

// Of counters that have each had masks subtracted from them.
SPECIALIZED size_t sum_lanes(vector counters, size_t width) {
    UNROLLED for (size_t lane = 1; lane < vector_lanes(width); lane *= 2) counters =
        vector_add(counters, vector_swap_lanes(counters, lane, width), width);
    return element_load(&counters, 0, width);
}

SPECIALIZED size_t sieve_as(const void *words, size_t count, size_t width, word_span bracket, char *kept,
                            size_t *lesser) {
    const size_t lanes = vector_lanes(width);
    const vector low = vector_of(bracket.min, width), reach = vector_of(bracket.max - bracket.min, width);
    vector below = vector_of(0, width);
    size_t i = 0, inside = 0;
    for (; i + lanes <= count; i += lanes) {
        const vector a = load_words(words, i, width);
        below = vector_subtract(
            below, vector_greater(vector_comparable(low, width), vector_comparable(a, width), width), width);
        inside += vector_keep(a, low, reach, width, kept + inside * width);
    }
    *lesser += sum_lanes(below, width);
    for (; i < count; i++) {
        const uint64_t word = element_load(words, i, width);
        *lesser += word < bracket.min;
        element_store(kept, inside, width, word);
        inside += bracket.min <= word && word <= bracket.max;
    }
    return inside;
}

static inline size_t sieve(const void *words, size_t count, size_t width, word_span bracket, void *kept,
                           size_t *lesser) {
    return width == 4 ? sieve_as(words, count, 4, bracket, kept, lesser)
                      : sieve_as(words, count, 8, bracket, kept, lesser);
}

// A word is heavy if it is one of the first few, and makes up a quarter of those after them.
SPECIALIZED size_t drop_repeats_as(char *words, size_t count, size_t width, repeat_list *dropped) {
    enum { CANDIDATES = 4, LOOK = 32 };
    const size_t lanes = vector_lanes(width);
    size_t kept = 0;
    for (; kept < MOST_HEAVY_WORDS && kept + CANDIDATES + LOOK <= count; kept++) {
        size_t best = 0;
        for (size_t candidate = 0; candidate < CANDIDATES; candidate++) {
            const vector word = vector_of(element_load(words, kept + candidate, width), width);
            size_t matches = 0;
            for (size_t i = kept + CANDIDATES; i < kept + CANDIDATES + LOOK; i += lanes)
                matches +=
                    (size_t)__builtin_popcountll(vector_equal_bits(load_words(words, i, width), word, width));
            best = max_of(best, matches * CANDIDATES + candidate);
        }
        if (best / CANDIDATES < LOOK / 4) break;
        const uint64_t heavy = element_load(words, kept + best % CANDIDATES, width);
        element_store(words, kept + best % CANDIDATES, width, element_load(words, kept, width));
        element_store(words, kept, width, heavy);

        const vector next = vector_of(heavy + 1, width), all_others = vector_of(UINT64_MAX - 1, width);
        size_t i = kept + 1, left = i;
        for (; i + lanes <= count; i += lanes)
            left += vector_keep(load_words(words, i, width), next, all_others, width, words + left * width);
        memmove(words + left * width, words + i * width, (count - i) * width);
        dropped->counts[kept] = i - left;
        count -= i - left;
    }
    dropped->length = kept;
    return count;
}

static inline size_t drop_repeats(void *words, size_t count, size_t width, repeat_list *dropped) {
    return width == 4 ? drop_repeats_as(words, count, 4, dropped) : drop_repeats_as(words, count, 8, dropped);
}

// Plain C, which compilers turn into vector code. The counter of narrow elements is narrow too, to fill the
// lanes.
static inline size_t count_equal(const void *elements, size_t count, size_t width, uint64_t value) {
    uint16_t narrow = 0;
    uint32_t wide = 0;
    if (width == 1) {
        for (size_t i = 0; i < count; i++)
            narrow = (uint16_t)(narrow + (((const uint8_t *)elements)[i] == (uint8_t)value));
    } else if (width == 2) {
        for (size_t i = 0; i < count; i++)
            narrow = (uint16_t)(narrow + (((const loose_uint16 *)elements)[i] == (uint16_t)value));
    } else if (width == 4) {
        for (size_t i = 0; i < count; i++) wide += ((const loose_uint32 *)elements)[i] == (uint32_t)value;
    } else {
        for (size_t i = 0; i < count; i++) wide += ((const loose_uint64 *)elements)[i] == value;
    }
    return narrow + wide;
}

// The matches among 64 elements are gathered as bits, so that a short row takes no branch that depends on
// them.
SPECIALIZED size_t find_equal_as(const void *elements, size_t count, size_t element_width, uint64_t value,
                                 size_t skipped) {
    const size_t width = max_of(element_width, 4), lanes = vector_lanes(width);
    const vector wanted = vector_of(value, width);
    size_t start = 0;
    for (; start + BLOCK_LENGTH < count; start += BLOCK_LENGTH) {
        const size_t found =
            count_equal((const char *)elements + start * element_width, BLOCK_LENGTH, element_width, value);
        if (found > skipped) break;
        skipped -= found;
    }
    for (;; start += 64) {
        const size_t length = min_of(count - start, 64);
        uint64_t matches = 0;
        size_t i = 0;
        for (; i + lanes <= length; i += lanes)
            matches |= vector_equal_bits(vector_load(elements, start + i, lanes, element_width, width),
                                         wanted, width)
                       << i;
        // The lanes beyond the end may match, but they come after the element that is looked for.
        if (i < length)
            matches |= vector_equal_bits(vector_load(elements, start + i, length - i, element_width, width),
                                         wanted, width)
                       << i;
        const size_t found = (size_t)__builtin_popcountll(matches);
        if (found > skipped) {
            for (; skipped; skipped--) matches &= matches - 1;
            return start + (size_t)__builtin_ctzll(matches);
        }
        skipped -= found;
    }
}

static inline size_t find_equal(const void *elements, size_t count, size_t width, uint64_t value,
                                size_t skipped) {
    if (width == 1) return find_equal_as(elements, count, 1, (uint8_t)value, skipped);
    if (width == 2) return find_equal_as(elements, count, 2, (uint16_t)value, skipped);
    return width == 4 ? find_equal_as(elements, count, 4, value, skipped)
                      : find_equal_as(elements, count, 8, value, skipped);
}
