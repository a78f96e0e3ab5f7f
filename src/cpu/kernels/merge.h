// Merges two sorted arrays with the last phase of a bitonic network.
#pragma once

#include <string.h>

#include "network.h"

// Writes the lower half of MERGE_PADDING words from each side, and returns how many of them were b's. The
// next step waits only for that count, not for the network.
SPECIALIZED size_t merge_step(const char *a, const char *b, size_t width, void *merged) {
    const size_t lanes = vector_lanes(width);
    const size_t vectors = MERGE_PADDING / lanes;
    vector words[MERGE_PADDING];
    size_t from_b = 0;
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const vector rising = load_comparable(a, i * lanes, width);
        const vector falling =
            vector_swap_lanes(load_comparable(b, (vectors - 1 - i) * lanes, width), lanes - 1, width);
        from_b += vector_count(vector_greater(rising, falling, width), width);
        words[i] = vector_min(rising, falling, width);
    }
    // These words lie as in memory, so the long steps are between vectors and the short ones between lanes.
    const unsigned steps = bit_length(MERGE_PADDING / 2);
    UNROLLED for (unsigned step = 1; step <= steps; step++) {
        const size_t distance = MERGE_PADDING >> step;
        network_step(words, vectors, distance >= lanes ? distance / lanes : distance * vectors, width);
    }
    UNROLLED for (size_t i = 0; i < vectors; i++) store_comparable(merged, i * lanes, width, words[i]);
    return from_b;
}

SPECIALIZED void merge_as(const char *a, size_t a_count, const char *b, size_t b_count, size_t width,
                          char *merged) {
    const size_t count = a_count + b_count;
    uint64_t last[MERGE_PADDING];
    size_t b_taken = 0;
    size_t done = 0;
    for (; done < count; done += MERGE_PADDING) {
        // Ties go to a, so b never gives padding. When a does, all that is left equals it.
        const size_t a_taken = min_of(done - b_taken, a_count);
        void *to = done + MERGE_PADDING <= count ? (void *)(merged + done * width) : last;
        b_taken += merge_step(a + a_taken * width, b + b_taken * width, width, to);
    }
    const size_t rest = count % MERGE_PADDING;
    memcpy(merged + (count - rest) * width, last, rest * width);
}

static inline void merge(const void *a, size_t a_count, const void *b, size_t b_count, size_t width,
                         void *merged) {
    width == 4 ? merge_as(a, a_count, b, b_count, 4, merged) : merge_as(a, a_count, b, b_count, 8, merged);
}
