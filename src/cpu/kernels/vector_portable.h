// Vectors of words in plain C: a vector has one lane. `width` is the bytes in a lane, 4 or 8. Vectors also
// take the operators &, |, ^ and ~. A mask is a vector whose lanes are all ones or all zeros.
#pragma once

#include "kernels.h"

typedef uint64_t vector;

// The vectors in the network that sorts neighbouring bins, which must fit the registers. 0 where splits are
// so fast that dealing words into bins does not pay.
enum { WINDOW_VECTORS = 16 };

SPECIALIZED size_t vector_lanes(size_t width) {
    (void)width;
    return 1;
}

SPECIALIZED vector vector_of(uint64_t value, size_t width) { return width == 4 ? (uint32_t)value : value; }
SPECIALIZED vector vector_lane_numbers(size_t width) { return vector_of(0, width); }
SPECIALIZED vector vector_add(vector a, vector b, size_t width) { return vector_of(a + b, width); }
SPECIALIZED vector vector_subtract(vector a, vector b, size_t width) { return vector_of(a - b, width); }
SPECIALIZED vector vector_shift_left(vector a, vector bits, size_t width) {
    return vector_of(a << bits, width);
}
SPECIALIZED vector vector_shift_right(vector a, vector bits, size_t width) {
    return vector_of(a >> bits, width);
}
SPECIALIZED vector vector_equal(vector a, vector b, size_t width) {
    return vector_of(-(vector)(a == b), width);
}
SPECIALIZED bool vector_any(vector a) { return a != 0; }

// The lanes that are set.
SPECIALIZED size_t vector_count(vector mask, size_t width) { return vector_of(mask & 1, width); }

// Maps words to the form that greater, min and max take, and back, by XOR with a constant. Words whose top
// bit is clear can also be compared as they are.
SPECIALIZED vector vector_comparable(vector a, size_t width) { return vector_of(a, width); }
SPECIALIZED vector vector_greater(vector a, vector b, size_t width) {
    return vector_of(-(vector)(a > b), width);
}
SPECIALIZED vector vector_min(vector a, vector b, size_t width) { return vector_of(a < b ? a : b, width); }

// Written apart from min's condition, which compilers would otherwise share between the two as a branch.
SPECIALIZED vector vector_max(vector a, vector b, size_t width) { return a ^ b ^ vector_min(a, b, width); }

// The mask of the first `count` lanes.
SPECIALIZED vector vector_first_lanes(size_t count, size_t width) { return vector_greater(count, 0, width); }

// Widens `count` elements, at most a vector of them, from element `i` on. The other lanes are zero.
SPECIALIZED vector vector_load(const void *array, size_t i, size_t count, size_t element_width,
                               size_t width) {
    return vector_of(count ? element_load(array, i, element_width) : 0, width);
}

// Truncates the first `count` lanes to elements.
SPECIALIZED void vector_store(void *array, size_t i, size_t count, size_t element_width, size_t width,
                              vector a) {
    if (count) element_store(array, i, element_width, vector_of(a, width));
}

// Lane i takes lane i ^ `flipped`.
SPECIALIZED vector vector_swap_lanes(vector a, size_t flipped, size_t width) {
    (void)flipped;
    return vector_of(a, width);
}

// The maximum in the lanes whose number has `bit` set, and the minimum in the others.
SPECIALIZED vector vector_order_lanes(vector a, vector b, size_t bit, size_t width) {
    (void)bit;
    return vector_min(a, b, width);
}

// Fills two vectors with lanes from `a` and `b` in turn.
SPECIALIZED void vector_interleave(vector a, vector b, size_t width, vector *pair) {
    pair[0] = vector_of(a, width);
    pair[1] = vector_of(b, width);
}

// Writes the words up to the comparable `pivot` from `low` on, in order, and the others so that they end at
// `high_end`. Returns the number of those others. It may spoil a whole vector at each place.
SPECIALIZED size_t vector_split(vector a, vector pivot, size_t width, char *low, char *high_end) {
    element_store(low, 0, width, a);
    element_store(high_end - width, 0, width, a);
    return a > pivot;
}

// Writes those words from `to` on that exceed `low` by at most `reach`, and counts them. It may spoil a whole
// vector there.
SPECIALIZED size_t vector_keep(vector a, vector low, vector reach, size_t width, char *to) {
    element_store(to, 0, width, a);
    return vector_subtract(a, low, width) <= reach;
}

// A bit for each lane, which is set where the two are equal.
SPECIALIZED uint64_t vector_equal_bits(vector a, vector b, size_t width) {
    return vector_equal(a, b, width) & 1;
}

// How many of COUNTED_BYTES bytes, which are aligned to that size, are below `bound`.
SPECIALIZED size_t vector_count_below(const int8_t *bytes, int8_t bound) {
    uint8_t count = 0;
    // Compilers turn the loop into vector code only if they have not unrolled it first.
#pragma GCC unroll 1
    for (size_t i = 0; i < COUNTED_BYTES; i++) count = (uint8_t)(count + (bytes[i] < bound));
    return count;
}
