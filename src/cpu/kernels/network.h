// Bitonic networks in registers.
//
// While they are sorted, word i lies in lane i / vectors of vector i % vectors. Most steps compare near
// neighbours, and in this layout those need no shuffle.
#ifndef LANESORT_CPU_NETWORK_H
#define LANESORT_CPU_NETWORK_H

#include "vector.h"

enum { MAX_NETWORK_VECTORS = 16 };

// Every loop of a network must unroll, for its vectors to become registers and its shuffles constants.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // sanitizers keep some loops rolled
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// Compares each word i with word i ^ `flipped`, and leaves the smaller at the lower place.
SPECIALIZED void network_step(vector *words, size_t vectors, size_t flipped, size_t width) {
    const size_t flipped_lanes = flipped / vectors;
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const size_t partner = i ^ (flipped % vectors);
        if (partner < i) continue;
        const vector other = vector_swap_lanes(words[partner], flipped_lanes, width);
        const vector low = vector_min(words[i], other, width);
        const vector high = vector_max(words[i], other, width);
        if (flipped_lanes == 0) {
            words[i] = low;
            words[partner] = high;
        } else {
            const size_t top_bit = (size_t)1 << bit_length(flipped_lanes / 2);
            words[partner] =
                vector_swap_lanes(vector_blend_lanes(high, low, top_bit, width), flipped_lanes, width);
            words[i] = vector_blend_lanes(low, high, top_bit, width);
        }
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

// Sorts `count` words that fit in `vectors` vectors, a power of two. `to` may be `from`.
SPECIALIZED void network_sort(const void *from, void *to, size_t count, size_t vectors, size_t width) {
    const size_t lanes = vector_lanes(width);
    vector words[MAX_NETWORK_VECTORS];

    // Padding is the largest word, so it can only trade places with its equals.
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        const size_t start = min_of(i * lanes, count);
        const size_t present = min_of(lanes, count - start);
        const vector padding = ~vector_first_lanes(present, width);
        words[i] = vector_comparable(vector_load(from, start, present, width, width) | padding, width);
    }
    const unsigned merges = bit_length(vectors * lanes / 2);
    UNROLLED for (unsigned merge = 0; merge < merges; merge++) {
        network_step(words, vectors, ((size_t)2 << merge) - 1, width);
        UNROLLED for (unsigned step = 1; step < merges; step++) {
            if (step <= merge) network_step(words, vectors, (size_t)1 << (merge - step), width);
        }
    }
    network_transpose(words, vectors, width);
    UNROLLED for (size_t i = 0; i < vectors; i++) {
        if (i * lanes >= count) continue;
        const size_t present = min_of(lanes, count - i * lanes);
        vector_store(to, i * lanes, present, width, width, vector_comparable(words[i], width));
    }
}

#endif
