/* Prints keys. Floats look as in Python: the shortest digits that read back as the same bits, and always a
 * point or an exponent, so that they read back as floats too. */
#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "text.h"

enum {
    EIGHT_DIGITS = 100000000,
    LEAST_PLAIN_POWER = -4, /* floats outside these powers of ten get an exponent */
    MOST_PLAIN_POWER = 15,
};

static const uint64_t ZERO_CHARACTERS = UINT64_C(0x3030303030303030);

/* One digit a byte, the first in the lowest. Each step splits every lane in two: the multiplications divide
 * lanes below 10000 by 100, and lanes below 100 by 10. */
static uint64_t spread_digits(uint64_t below_1e8) {
    const uint64_t fours = below_1e8 / 10000 | below_1e8 % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - 10 * tens) << 8;
}

static char *print_eight_digits(char *out, uint64_t below_1e8) {
    const uint64_t characters = spread_digits(below_1e8) | ZERO_CHARACTERS;
    memcpy(out, &characters, sizeof characters);
    return out + sizeof characters;
}

/* Stores eight bytes, however few digits there are. */
static char *print_leading_digits(char *out, uint64_t below_1e8) {
    const uint64_t digits = spread_digits(below_1e8);
    const int zeros = digits ? __builtin_ctzll(digits) / 8 : 7;
    const uint64_t characters = (digits | ZERO_CHARACTERS) >> 8 * zeros;
    memcpy(out, &characters, sizeof characters);
    return out + 8 - zeros;
}

static char *print_unsigned(char *out, uint64_t value) {
    if (value < EIGHT_DIGITS) return print_leading_digits(out, value);
    const uint64_t upper = value / EIGHT_DIGITS;
    if (upper < EIGHT_DIGITS) {
        out = print_leading_digits(out, upper);
    } else {
        out = print_eight_digits(print_leading_digits(out, upper / EIGHT_DIGITS), upper % EIGHT_DIGITS);
    }
    return print_eight_digits(out, value % EIGHT_DIGITS);
}

static char *print_bytes(char *out, const char *bytes, int count) {
    memcpy(out, bytes, (size_t)count);
    return out + count;
}

static char *print_decimal(char *out, decimal value) {
    static const char zeros[] = "0000000000000000";
    char digits[TEXT_KEY_SIZE];
    const int count = (int)(print_unsigned(digits, value.digits) - digits);
    const int power = value.exponent + count - 1; /* of the first digit */

    if (power < LEAST_PLAIN_POWER || power > MOST_PLAIN_POWER) {
        *out++ = digits[0];
        if (count > 1) out = print_bytes(print_bytes(out, ".", 1), digits + 1, count - 1);
        out = print_bytes(out, power < 0 ? "e-0" : "e+0", abs(power) < 10 ? 3 : 2);
        return print_unsigned(out, (uint64_t)abs(power));
    }
    if (power < 0) return print_bytes(print_bytes(out, "0.000", 1 - power), digits, count);
    if (value.exponent >= 0) {
        out = print_bytes(print_bytes(out, digits, count), zeros, value.exponent);
        return print_bytes(out, ".0", 2);
    }
    out = print_bytes(print_bytes(out, digits, power + 1), ".", 1);
    return print_bytes(out, digits + power + 1, -value.exponent);
}

static char *print_float(char *out, uint64_t bits, float_layout layout) {
    const uint64_t magnitude = bits & (float_sign_bit(layout) - 1);
    if (magnitude > float_infinity(layout)) return print_bytes(out, "nan", 3);
    if (magnitude != bits) *out++ = '-';
    if (magnitude == float_infinity(layout)) return print_bytes(out, "inf", 3);
    if (magnitude == 0) return print_bytes(out, "0.0", 3);
    return print_decimal(out, float_to_decimal(magnitude, layout));
}

static char *print_key(char *out, uint64_t bits, const key_range *range) {
    if (range->layout.fraction_bits > 0) return print_float(out, bits, range->layout);
    if (bits <= range->most_positive) return print_unsigned(out, bits);
    if (range->most_negative == 0) return print_unsigned(out, 1); /* any non-zero bool is true */
    *out++ = '-';
    return print_unsigned(out, 2 * range->most_negative - bits);
}

static uint64_t load_key(const void *keys, uint64_t position, size_t key_size) {
    switch (key_size) {
    case 1:
        return ((const uint8_t *)keys)[position];
    case 2:
        return ((const uint16_t *)keys)[position];
    case 4:
        return ((const uint32_t *)keys)[position];
    default:
        return ((const uint64_t *)keys)[position];
    }
}

size_t text_print(const array *values, uint64_t first, size_t count, char separator, char *text) {
    if (count == 0) return 0;
    const key_range range = key_range_of(values->type, false);
    const size_t key_size = lanesort_type_size(values->type);
    const uint64_t columns = values->rank > 1 ? values->shape[values->rank - 1] : 1;

    char *out = text;
    uint64_t column = first % columns;
    for (size_t i = 0; i < count; i++) {
        out = print_key(out, load_key(values->data, first + i, key_size), &range);
        if (++column == columns) column = 0;
        *out++ = (char)(column == 0 ? '\n' : separator);
    }
    return (size_t)(out - text);
}
