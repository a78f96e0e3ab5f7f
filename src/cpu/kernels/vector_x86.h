// What AVX2 and AVX-512 share, in the compiler's own vector types. vector_portable.h documents the
// operations.
#pragma once

#include <immintrin.h>

#include "kernels.h"

#if VECTOR_BYTES == 64
typedef __m512i vector;
#else
typedef __m256i vector;
#endif
typedef uint32_t lanes32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t signed_lanes32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t lanes64 __attribute__((vector_size(VECTOR_BYTES)));

#define BY_LANES(a, op, b) \
    (width == 4 ? (vector)((lanes32)(a)op(lanes32)(b)) : (vector)((lanes64)(a)op(lanes64)(b)))

SPECIALIZED size_t vector_lanes(size_t width) { return sizeof(vector) / width; }

SPECIALIZED vector vector_of(uint64_t value, size_t width) {
    return width == 4 ? (vector)((lanes32){0} + (uint32_t)value) : (vector)((lanes64){0} + value);
}

SPECIALIZED vector vector_lane_numbers(size_t width) {
    static const uint32_t narrow[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t wide[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vector numbers;
    __builtin_memcpy(&numbers, width == 4 ? (const void *)narrow : wide, sizeof numbers);
    return numbers;
}

SPECIALIZED vector vector_add(vector a, vector b, size_t width) { return BY_LANES(a, +, b); }
SPECIALIZED vector vector_subtract(vector a, vector b, size_t width) { return BY_LANES(a, -, b); }
SPECIALIZED vector vector_equal(vector a, vector b, size_t width) { return BY_LANES(a, ==, b); }
SPECIALIZED vector vector_shift_left(vector a, vector bits, size_t width) { return BY_LANES(a, <<, bits); }
SPECIALIZED vector vector_shift_right(vector a, vector bits, size_t width) { return BY_LANES(a, >>, bits); }

SPECIALIZED vector vector_first_lanes(size_t count, size_t width) {
    const vector differences = vector_subtract(vector_lane_numbers(width), vector_of(count, width), width);
    return width == 4 ? (vector)((signed_lanes32)differences >> 31) : (vector)(differences < 0);
}

// For each mask of 8 lanes, 8 lane numbers of 4 bits: first those that are clear, then those that are set.
#define PLACE(m, i) \
    ((m) >> (i)&1 ? 8 - __builtin_popcount((m) >> (i)) : __builtin_popcount(~(m) & ((1 << (i)) - 1)))
#define LANE(m, i) ((uint32_t)(i) << 4 * PLACE(m, i))
#define ORDER(m) LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7)
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)
static const uint32_t SPLIT_ORDERS[] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
