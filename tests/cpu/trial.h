// One sort of generated arrays by the CPU back end, checked bit for bit against a comparison sort.
#pragma once

#include "core/lexsort_job.h"
#include "core/sort_job.h"
#include "core/unique_job.h"
#include "cpu/tuning.h"

// The one job that is not NULL runs with this tuning, on a workspace of exactly the size that it asks for.
lanesort_status run_tuned(const sort_job *sort, const unique_job *unique, const lexsort_job *lexsort,
                          const lanesort_exec *exec, const cpu_tuning *tuning);

// Each is aimed at a method, or at a turn inside one.
typedef enum key_shape {
    KEYS_UNIFORM,
    KEYS_SPECIAL,    // zeros, NaNs, infinities and the extremes
    KEYS_FEW,        // heavy ties
    KEYS_HUNDREDS,   // widely spread values, about as many as a dictionary takes
    KEYS_DENSE,      // values that lie close
    KEYS_SKEWED,     // overfull cells and bins at every scale
    KEYS_CLUSTERED,  // overfull buckets, and keys that tie in all but their dropped bits
    KEYS_HEAVY,      // a few that repeat, ever more rarely, among their neighbours and many others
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

    lanesort_exec exec;
    cpu_tuning tuning;
} trial;

uint64_t random_bits(uint64_t *state);
static inline size_t random_below(uint64_t *state, size_t limit) { return random_bits(state) % limit; }

void generate_keys(void *keys, size_t count, const key_order *order, key_shape shape, uint64_t *state);

typedef enum outcome { RIGHT, WRONG, INTERRUPTED } outcome;

// An interrupted sort is wrong if it changed an input that is not also an output.
outcome run_trial(const trial *self);
