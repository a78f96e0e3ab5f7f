// The step of a quicksort, a vector at a time.
#pragma once

#include <string.h>

#include "network.h"

enum {
    SPLIT_VECTORS = 8,       // are read between two choices of an end, each of which may be a wrong branch
    SPLIT_LOOKAHEAD = 4096,  // in bytes; the hardware's prefetcher cannot follow reads that switch ends
};
_Static_assert(2 * sizeof(vector) / 4 * SPLIT_VECTORS <= FEWEST_SPLIT_WORDS, "two batches wait aside");

// Split words grow from both ends of the array towards each other. Both places are kept relative to the
// number of high words, so that a vector changes just that number.
typedef struct split_ends {
    char *low;  // where the low words would end if all were low
    char *end;
    ptrdiff_t minus_highs;
} split_ends;

SPECIALIZED char *low_end(const split_ends *ends, size_t width) {
    return ends->low + ends->minus_highs * (ptrdiff_t)width;
}

SPECIALIZED char *high_start(const split_ends *ends, size_t width) {
    return ends->end + ends->minus_highs * (ptrdiff_t)width;
}

SPECIALIZED void split_vector(split_ends *ends, vector words, vector pivot, size_t width) {
    ends->minus_highs -=
        (ptrdiff_t)vector_split(words, pivot, width, low_end(ends, width), high_start(ends, width));
    ends->low += vector_lanes(width) * width;
}

// A batch from each end waits aside, which leaves room for two. Each further batch is read from the end that
// has less room, so both have enough for it.
SPECIALIZED size_t split_as(char *words, size_t count, size_t width, uint64_t pivot_word) {
    const size_t lanes = vector_lanes(width), step = lanes * width, batch = SPLIT_VECTORS * step;
    const vector pivot = vector_comparable(vector_of(pivot_word, width), width);
    split_ends ends = {words, words + count * width, 0};
    const char *front = ends.low + batch, *back = ends.end - batch;
    vector waiting[2 * SPLIT_VECTORS];
    UNROLLED for (size_t i = 0; i < SPLIT_VECTORS; i++) {
        waiting[i] = load_words(words, i * lanes, width);
        waiting[SPLIT_VECTORS + i] = load_words(back, i * lanes, width);
    }

    // The zeros that fill a partial vector come last among its low words, and are taken back.
    const size_t odd = count % lanes;
    if (odd) {
        split_vector(&ends, vector_load(front, 0, odd, width, width), pivot, width);
        ends.low -= step - odd * width;
        front += odd * width;
    }
    for (; (size_t)(back - front) % batch; front += step)
        split_vector(&ends, load_words(front, 0, width), pivot, width);
    while (front != back) {
        const char *from = front, *later = front + SPLIT_LOOKAHEAD;
        if ((size_t)(front - low_end(&ends, width)) <= batch) {
            front += batch;
        } else {
            from = back -= batch;
            later = from - SPLIT_LOOKAHEAD;
        }
        UNROLLED for (size_t line = 0; line < batch; line += 64) __builtin_prefetch(later + line);
        vector next[SPLIT_VECTORS];
        UNROLLED for (size_t i = 0; i < SPLIT_VECTORS; i++) next[i] = load_words(from, i * lanes, width);
        UNROLLED for (size_t i = 0; i < SPLIT_VECTORS; i++) split_vector(&ends, next[i], pivot, width);
    }
    UNROLLED for (size_t i = 0; i < 2 * (size_t)SPLIT_VECTORS; i++)
        split_vector(&ends, waiting[i], pivot, width);
    return (size_t)(low_end(&ends, width) - words) / width;
}

__attribute__((noinline)) static size_t split(void *words, size_t count, size_t width, uint64_t pivot) {
    return width == 4 ? split_as(words, count, 4, pivot) : split_as(words, count, 8, pivot);
}

SPECIALIZED size_t split_into_as(const char *words, size_t count, size_t width, uint64_t pivot_word,
                                 split_ends ends) {
    const size_t lanes = vector_lanes(width);
    const vector pivot = vector_comparable(vector_of(pivot_word, width), width);
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + lanes <= count; i += lanes) {
        __builtin_prefetch(low_end(&ends, width) + SPLIT_LOOKAHEAD / 4, 1);
        __builtin_prefetch(high_start(&ends, width) - SPLIT_LOOKAHEAD / 4, 1);
        split_vector(&ends, load_words(words, i, width), pivot, width);
    }
    if (i < count) split_vector(&ends, vector_load(words, i, count - i, width, width), pivot, width);
    return count - (size_t)-ends.minus_highs;
}

static inline size_t split_into(const void *words, size_t count, size_t width, uint64_t pivot, char *low,
                                char *high_end) {
    const split_ends ends = {low, high_end, 0};
    return width == 4 ? split_into_as(words, count, 4, pivot, ends)
                      : split_into_as(words, count, 8, pivot, ends);
}

// A split of 8-byte words in which each side keeps its order. It takes twice as long, and more if the
// scratch is so small that the low words pass through it in several turns. The scratch holds two vectors at
// least.
static size_t split_stably(char *words, size_t count, uint64_t pivot, cpu_scratch scratch) {
    const size_t lanes = vector_lanes(8), turn = scratch.size / 8 - lanes;
    const vector zero = vector_of(0, 8), reach = vector_of(pivot, 8);
    const vector first_high = vector_of(pivot + 1, 8);
    size_t total = 0;
    for (size_t start = 0; start < count; start += turn) {
        const size_t end = min_of(start + turn, count);
        size_t i = start, lows = 0, kept = start;
#pragma GCC unroll 2
        for (; i + lanes <= end; i += lanes) {
            const vector a = load_words(words, i, 8);
            lows += vector_keep(a, zero, reach, 8, scratch.bytes + lows * 8);
            kept += vector_keep(a, first_high, ~first_high, 8, words + kept * 8);
        }
        for (; i < end; i++) {
            const uint64_t word = element_load(words, i, 8);
            element_store(word <= pivot ? scratch.bytes : words, word <= pivot ? lows++ : kept++, 8, word);
        }
        memmove(words + (total + lows) * 8, words + total * 8, (kept - total) * 8);
        memcpy(words + total * 8, scratch.bytes, lows * 8);
        total += lows;
    }
    return total;
}

SPECIALIZED vector median_of_three(vector a, vector b, vector c, size_t width) {
    return vector_max(vector_min(a, b, width), vector_min(vector_max(a, b, width), c, width), width);
}

// In each lane, the median of three words that lie `gap` apart.
SPECIALIZED vector sample_three(const char *words, size_t first, size_t gap, size_t width) {
    return median_of_three(load_comparable(words, first, width), load_comparable(words, first + gap, width),
                           load_comparable(words, first + 2 * gap, width), width);
}

// Writes one sorted vector of words near the median: each lane is a median of nine.
SPECIALIZED void sample_medians(const char *words, size_t count, size_t width, void *sample) {
    const size_t gap = (count - vector_lanes(width)) / 8;
    vector medians =
        median_of_three(sample_three(words, 0, 3 * gap, width), sample_three(words, gap, 3 * gap, width),
                        sample_three(words, 2 * gap, 3 * gap, width), width);
    network_sort_vectors(&medians, 1, width);
    store_comparable(sample, 0, width, medians);
}
