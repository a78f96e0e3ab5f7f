/* Both directions multiply by the leading 128 bits of a power of ten: reading as in the Eisel-Lemire
 * method, printing as in Giulietti's Schubfach. */
#include "floats.h"

#include <string.h>

__extension__ typedef unsigned __int128 uint128;

/* ---- Powers of ten ---- */

enum {
    LEAST_POWER = -342, /* 19 digits times anything less round to zero */
    MOST_POWER = 324,   /* scales the least subnormal double to an integer */
    LIMBS = 16,         /* 2^1023 / 5^342 still has 128 bits, and 2^128 * 5^324 fits */
};

static uint128 leading_bits(const uint64_t limbs[LIMBS]) {
    int top = LIMBS - 1;
    while (top > 2 && limbs[top] == 0) top--;
    const int shift = __builtin_clzll(limbs[top]);
    const uint128 high = (uint128)limbs[top] << 64 | limbs[top - 1];
    return high << shift | (uint128)limbs[top - 2] << shift >> 64;
}

/* Powers of five have the same leading bits. Repeated division rounds down exactly as one division would. */
static void compute_powers(uint128 *powers) {
    uint64_t growing[LIMBS] = {[2] = 1};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(growing);
        uint128 carry = 0;
        for (int i = 0; i < LIMBS; i++) {
            carry = (carry >> 64) + (uint128)growing[i] * 5;
            growing[i] = (uint64_t)carry;
        }
    }
    uint64_t shrinking[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int power = -1; power >= LEAST_POWER; power--) {
        uint128 remainder = 0;
        for (int i = LIMBS - 1; i >= 0; i--) {
            const uint128 dividend = remainder << 64 | shrinking[i];
            shrinking[i] = (uint64_t)(dividend / 5);
            remainder = dividend % 5;
        }
        powers[power - LEAST_POWER] = leading_bits(shrinking);
    }
}

/* 10^power * 2^(127 - floor_log2_of_ten_to(power)), rounded down. The first call fills the table, so it must
 * not race with another. */
static uint128 ten_to(int power) {
    static uint128 powers[MOST_POWER - LEAST_POWER + 1];
    if (powers[0] == 0) compute_powers(powers);
    return powers[power - LEAST_POWER];
}

/* The constant is log2(10) * 2^19, which is exact enough for every power in the table. */
static int floor_log2_of_ten_to(int power) { return power * 1741647 >> 19; }

/* The upper 128 bits of the 192-bit product. */
static uint128 multiply_high(uint128 wide, uint64_t factor) {
    return (wide >> 64) * factor + ((uint128)(uint64_t)wide * factor >> 64);
}

/* ---- Decimal to binary ---- */

static int exponent_bias(float_layout layout) { return (1 << (layout.exponent_bits - 1)) - 1; }

float_layout float_layout_of(lanesort_type type) {
    switch (type) {
    case LANESORT_FLOAT16:
        return (float_layout){.fraction_bits = 10, .exponent_bits = 5};
    case LANESORT_BFLOAT16:
        return (float_layout){.fraction_bits = 7, .exponent_bits = 8};
    case LANESORT_FLOAT32:
        return (float_layout){.fraction_bits = 23, .exponent_bits = 8};
    case LANESORT_FLOAT64:
        return (float_layout){.fraction_bits = 52, .exponent_bits = 11};
    default:
        return (float_layout){0};
    }
}

bool float_from_decimal(decimal value, float_layout layout, uint64_t *bits) {
    if (value.exponent < LEAST_POWER || value.exponent > MOST_POWER) return false;
    const int zeros = __builtin_clzll(value.digits);
    const uint128 product = multiply_high(ten_to(value.exponent), value.digits << zeros);
    const int top_bit = product >> 127 ? 127 : 126;
    const int exponent = floor_log2_of_ten_to(value.exponent) + top_bit - 63 - zeros + exponent_bias(layout);
    if (exponent < 1 || exponent > 2 * exponent_bias(layout)) return false;

    /* Two roundings down leave the product less than 2 below the truth, which matters only next to a tie. */
    const int dropped = top_bit - layout.fraction_bits;
    const uint128 half = (uint128)1 << (dropped - 1);
    const uint128 rest = product & (2 * half - 1);
    if (rest <= half && rest + 2 >= half) return false;

    /* The significand's leading 1, and any carry out of it, add to the exponent field. */
    *bits =
        ((uint64_t)(exponent - 1) << layout.fraction_bits) + (uint64_t)(product >> dropped) + (rest > half);
    return true;
}

uint64_t float_narrow(double value, float_layout layout) {
    const float_layout wide = float_layout_of(LANESORT_FLOAT64);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t leading_one = UINT64_C(1) << wide.fraction_bits;
    const uint64_t significand = leading_one | (bits & (leading_one - 1));

    int exponent = (int)(bits >> wide.fraction_bits) - exponent_bias(wide) + exponent_bias(layout);
    if (exponent > 2 * exponent_bias(layout)) return float_infinity(layout);
    int dropped = wide.fraction_bits - layout.fraction_bits;
    if (exponent < 1) { /* subnormal */
        dropped += 1 - exponent;
        exponent = 1;
    }
    if (dropped > wide.fraction_bits + 1) return 0;
    const uint64_t under_half = (UINT64_C(1) << (dropped - 1)) - 1;
    const uint64_t rounded = (significand + under_half + (significand >> dropped & 1)) >> dropped;
    return ((uint64_t)(exponent - 1) << layout.fraction_bits) + rounded;
}

/* ---- Binary to decimal ---- */

/* The integer part of a product, made odd if there was a fraction: comparisons with even numbers then come
 * out as for the exact value. A fraction of 0 or 1 units is only the error of `scale`. */
static uint64_t scale_to_odd(uint128 scale, uint64_t value) {
    const uint128 product = multiply_high(scale, value);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* `least` to `most` round to the float at `centre`. All count quarters of 10^exponent. That interval is 1 to
 * 10 units wide, so it holds a whole unit next to the centre, and at most one multiple of ten. */
static decimal pick_shortest(uint64_t least, uint64_t centre, uint64_t most, int exponent) {
    const uint64_t tens = centre / 40;
    if (tens > 0 && least <= 40 * tens) return (decimal){tens, exponent + 1};
    if (tens > 0 && 40 * (tens + 1) <= most) return (decimal){tens + 1, exponent + 1};

    const uint64_t units = centre / 4;
    const bool below_fits = least <= 4 * units;
    const bool above_fits = 4 * (units + 1) <= most;
    const bool above_is_nearer = centre % 4 + units % 2 > 2; /* a tie goes to the even one */
    return (decimal){units + (!below_fits || (above_fits && above_is_nearer)), exponent};
}

decimal float_to_decimal(uint64_t bits, float_layout layout) {
    const uint64_t leading_one = UINT64_C(1) << layout.fraction_bits;
    const uint64_t fraction = bits & (leading_one - 1);
    const int field = (int)(bits >> layout.fraction_bits);
    const uint64_t significand = field > 0 ? leading_one | fraction : fraction;
    const int binary_exponent = (field > 0 ? field : 1) - exponent_bias(layout) - layout.fraction_bits;

    /* Below a power of two the floats lie twice as close, so the interval has 3/4 of its usual width.
     * `exponent` is the floor of that width's log10; the constants are log10(2) and log10(4/3) times 2^22. */
    const bool lopsided = fraction == 0 && field > 1;
    const int exponent = (binary_exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    const uint128 scale = ten_to(-exponent) + 1;
    const int shift = binary_exponent + floor_log2_of_ten_to(-exponent) + 1;

    const uint64_t open_ends = significand % 2; /* a tie rounds to the even neighbour, not to this float */
    const uint64_t least = scale_to_odd(scale, (4 * significand - (lopsided ? 1 : 2)) << shift) + open_ends;
    const uint64_t centre = scale_to_odd(scale, 4 * significand << shift);
    const uint64_t most = scale_to_odd(scale, (4 * significand + 2) << shift) - open_ends;

    decimal shortest = pick_shortest(least, centre, most, exponent);
    for (; shortest.digits % 10 == 0; shortest.digits /= 10) shortest.exponent++;
    return shortest;
}
