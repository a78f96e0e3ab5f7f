/* Exact conversions between binary floats and decimals, several times faster than strtod and printf. */
#ifndef LANESORT_CLI_FLOATS_H
#define LANESORT_CLI_FLOATS_H

#include <lanesort.h>

typedef struct float_layout {
    int fraction_bits, exponent_bits;
} float_layout;

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* All zero for a type that is no float. */
float_layout float_layout_of(lanesort_type type);

static inline uint64_t float_sign_bit(float_layout layout) {
    return UINT64_C(1) << (layout.fraction_bits + layout.exponent_bits);
}

/* Larger magnitudes are NaNs. */
static inline uint64_t float_infinity(float_layout layout) {
    return float_sign_bit(layout) - (UINT64_C(1) << layout.fraction_bits);
}

/* The bits of the normal float nearest to a positive decimal. Returns false, for the caller to use a slower
 * method, if the result is not normal or is too close to a tie to be sure. */
bool float_from_decimal(decimal value, float_layout layout, uint64_t *bits);

/* Rounds a non-negative double to a narrower layout, ties to even. Too large a value gives infinity. */
uint64_t float_narrow(double value, float_layout layout);

/* The shortest decimal that rounds to this positive finite float, and the nearest one of that length. */
decimal float_to_decimal(uint64_t bits, float_layout layout);

#endif
