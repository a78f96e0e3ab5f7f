// Bitonic networks in registers.
//
// While they are sorted, word i lies in lane i / vectors of vector i % vectors. Most steps compare near
// neighbours, and in this layout those need no shuffle.
#pragma once

#include "vector.h"

enum { MAX_NETWORK_VECTORS = 16 };

SPECIALIZED void order_vectors(vector *low, vector *high, size_t width) {
    const vector a = *low;
    *low = vector_min(a, *high, width);
    *high = vector_max(a, *high, width);
}

// Sorts each lane across the vectors by Batcher's odd-even merges, which compare less than bitonic ones.
SPECIALIZED void network_sort_lanes(vector *words, size_t vectors, size_t width) {
    const unsigned merges = bit_length(vectors / 2);
    UNROLLED for (unsigned merge = 0; merge < merges; merge++) {
        UNROLLED for (unsigned step = 0; step < merges; step++) {
            const size_t half = (size_t)1 << merge, gap = half >> step;
            UNROLLED for (size_t i = 0; i < vectors; i++) {
                const bool leads = step ? (i & gap) && (i ^ (i + gap)) < 2 * half : !(i & gap);
                if (leads) order_vectors(&words[i], &words[i + gap], width);
            }
        }
    }
}

// Compares each word i with word i ^ `flipped`, and leaves the smaller at the lower place.
SPECIALIZED void network_step(vector *words, size_t vectors, size_t flipped, size_t width) {
    const size_t flipped_lanes = flipped / vectors;
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const size_t partner = i ^ (flipped % vectors);
        if (partner < i) continue;
        if (flipped_lanes == 0) {
            order_vectors(&words[i], &words[partner], width);
            continue;
        }
        const vector own = words[i], other = vector_swap_lanes(words[partner], flipped_lanes, width);
        const vector kept = vector_order_lanes(own, other, (size_t)1 << bit_length(flipped_lanes / 2), width);
        words[partner] = vector_swap_lanes(own ^ other ^ kept, flipped_lanes, width);
        words[i] = kept;
    }
}

// Turns the layout above into that of memory.
SPECIALIZED void network_transpose(vector *words, size_t vectors, size_t width) {
    const unsigned rounds = vector_lanes(width) > 1 ? bit_length(vectors / 2) : 0;
    UNROLLED for (unsigned round = 0; round < rounds; round++) {
        vector mixed[MAX_NETWORK_VECTORS];
        UNROLLED for (size_t i = 0; i < vectors / 2; i++) {
            vector_interleave(words[i], words[i + vectors / 2], width, &mixed[2 * i]);
        }
        UNROLLED for (size_t i = 0; i < vectors; i++) words[i] = mixed[i];
    }
}

SPECIALIZED void network_sort_vectors(vector *words, size_t vectors, size_t width) {
    network_sort_lanes(words, vectors, width);
    const unsigned merges = bit_length(vectors * vector_lanes(width) / 2);
    UNROLLED for (unsigned merge = bit_length(vectors / 2); merge < merges; merge++) {
        network_step(words, vectors, ((size_t)2 << merge) - 1, width);
        UNROLLED for (unsigned step = 1; step < merges; step++) {
            if (step <= merge) network_step(words, vectors, (size_t)1 << (merge - step), width);
        }
    }
    network_transpose(words, vectors, width);
}

// Sorts `count` words that fit in `vectors` vectors, a power of two, and fill over half. `to` may be `from`.
SPECIALIZED void network_sort(const void *from, void *to, size_t count, size_t vectors, size_t width) {
    const size_t lanes = vector_lanes(width);
    vector words[MAX_NETWORK_VECTORS];

    // Padding is the largest word, so it can only trade places with its equals.
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const size_t start = i < vectors / 2 ? i * lanes : min_of(i * lanes, count);
        const size_t present = i < vectors / 2 ? lanes : min_of(lanes, count - start);
        const vector padding = ~vector_first_lanes(present, width);
        words[i] = vector_comparable(vector_load(from, start, present, width, width) | padding, width);
    }
    network_sort_vectors(words, vectors, width);
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const size_t start = i < vectors / 2 ? i * lanes : min_of(i * lanes, count);
        const size_t present = i < vectors / 2 ? lanes : min_of(lanes, count - start);
        vector_store(to, start, present, width, width, vector_comparable(words[i], width));
    }
}

SPECIALIZED void sort_few_as(const void *from, void *to, size_t count, size_t width) {
    const size_t lanes = vector_lanes(width);
    if (count > 8 * lanes) {
        network_sort(from, to, count, MAX_NETWORK_VECTORS, width);
    } else if (count > 4 * lanes) {
        network_sort(from, to, count, 8, width);
    } else if (count > 2 * lanes) {
        network_sort(from, to, count, 4, width);
    } else {
        count > lanes ? network_sort(from, to, count, 2, width) : network_sort(from, to, count, 1, width);
    }
}

SPECIALIZED size_t network_length(size_t width) {
    return MAX_NETWORK_VECTORS * (width == 4 ? vector_lanes(4) : vector_lanes(8));
}

// Sorts up to network_length words with the smallest network that holds them.
__attribute__((noinline)) static void sort_few(const void *from, void *to, size_t count, size_t width) {
    width == 4 ? sort_few_as(from, to, count, 4) : sort_few_as(from, to, count, 8);
}
