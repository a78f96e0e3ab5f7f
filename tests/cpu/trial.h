// One sort of generated arrays by the CPU back end, checked bit for bit against a comparison sort by rank.
#ifndef LANESORT_TESTS_CPU_TRIAL_H
#define LANESORT_TESTS_CPU_TRIAL_H

#include <stdio.h>
#include <stdlib.h>

#include "cpu/tuning.h"

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

// Each is aimed at a method, or at a turn inside one.
typedef enum key_shape {
    KEYS_UNIFORM,
    KEYS_SPECIAL,    // zeros, NaNs, infinities and the extreme ranks
    KEYS_FEW,        // heavy ties
    KEYS_SKEWED,     // crowds within crowds
    KEYS_CLUSTERED,  // buckets that outgrow the spare array, and ranks that tie in all but their dropped bits
    KEYS_MONOTONIC,
    KEYS_RUNS,  // rising, falling and unordered stretches
    KEY_SHAPE_COUNT
} key_shape;

typedef enum destination { NOWHERE, ELSEWHERE, IN_PLACE } destination;

enum { MAX_PAYLOADS = 3 };

typedef struct trial {
    uint64_t seed;
    lanesort_type type;
    bool descending, nan_largest;
    key_shape shape;

    size_t rows, length, inner;
    size_t gap;           // between rows
    size_t offset_width;  // 0: no segments
    size_t segments;

    destination keys;
    size_t index_width;  // 0: no indices
    size_t payload_count;
    size_t payload_widths[MAX_PAYLOADS];
    destination payloads[MAX_PAYLOADS];

    uint32_t threads;
    cpu_tuning tuning;
} trial;

uint64_t random_bits(uint64_t *state);
static inline size_t random_below(uint64_t *state, size_t limit) { return random_bits(state) % limit; }

void generate_keys(void *keys, size_t count, const key_order *order, key_shape shape, uint64_t *state);

// Prints the trial if its result is wrong.
bool trial_passes(const trial *self);

#endif
