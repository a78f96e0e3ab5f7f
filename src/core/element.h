// Access to arrays whose element width is an argument. Hot loops are SPECIALIZED functions called with
// constant widths, so that each width gets code of its own.
#ifndef LANESORT_CORE_ELEMENT_H
#define LANESORT_CORE_ELEMENT_H

#include <stddef.h>
#include <stdint.h>

#include "core/arithmetic.h"

#define SPECIALIZED static inline __attribute__((always_inline))

// A buffer holds elements of several widths in turn, at any address.
typedef uint16_t __attribute__((may_alias, aligned(1))) loose_uint16;
typedef uint32_t __attribute__((may_alias, aligned(1))) loose_uint32;
typedef uint64_t __attribute__((may_alias, aligned(1))) loose_uint64;

SPECIALIZED uint64_t element_load(const void *array, size_t i, size_t width) {
    if (width == 1) return ((const uint8_t *)array)[i];
    if (width == 2) return ((const loose_uint16 *)array)[i];
    return width == 4 ? ((const loose_uint32 *)array)[i] : ((const loose_uint64 *)array)[i];
}

SPECIALIZED void element_store(void *array, size_t i, size_t width, uint64_t value) {
    if (width == 1) ((uint8_t *)array)[i] = (uint8_t)value;
    if (width == 2) ((loose_uint16 *)array)[i] = (uint16_t)value;
    if (width == 4) ((loose_uint32 *)array)[i] = (uint32_t)value;
    if (width == 8) ((loose_uint64 *)array)[i] = value;
}

// The first of `count` ascending elements that is at least `value`, or `count`.
static inline size_t lower_bound(const void *array, size_t count, size_t width, uint64_t value) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (element_load(array, middle, width) < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The shift that leaves at most `bits` bits of `value`.
static inline unsigned shift_to_fit(uint64_t value, unsigned bits) {
    return bit_length(value) > bits ? bit_length(value) - bits : 0;
}

#endif
