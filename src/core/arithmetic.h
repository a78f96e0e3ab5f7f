// Small functions on counts and sizes, for all host code.
#ifndef LANESORT_CORE_ARITHMETIC_H
#define LANESORT_CORE_ARITHMETIC_H

#include <stdint.h>

static inline uint64_t min_of(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max_of(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t divide_up(uint64_t value, uint64_t divisor) { return (value + divisor - 1) / divisor; }
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }

// The bits that it takes to write `value`.
static inline uint32_t bit_length(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

// The least that is at least `value`, which is not 0.
static inline uint64_t power_of_two_from(uint64_t value) { return (uint64_t)1 << bit_length(value - 1); }

static inline uint64_t square_root_up(uint64_t value) {
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << bit_length(value) / 2; bit; bit /= 2) {
        if ((root + bit) * (root + bit) < value) root += bit;
    }
    return root + (value != 0);
}

#endif
