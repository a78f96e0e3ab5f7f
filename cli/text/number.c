#include "number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    SAFE_DIGITS = 19,       /* any this many fit 64 bits */
    EXPONENT_LIMIT = 99999, /* far past every float, and far from overflowing an int */
};

/* ---- Scanning ---- */

static bool is_digit(char character) { return character >= '0' && character <= '9'; }

/* Appends a run of digits to `*value`, modulo 2^64. It takes up to eight at a time with no branch on their
 * count, which varies too randomly to predict. */
static inline const char *scan_digits(const char *text, uint64_t *value) {
    static const uint64_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    while (is_digit(*text)) {
        uint64_t word = 0;
        memcpy(&word, text, sizeof word);
        word ^= '0' * each_byte;
        /* A byte over 9 has its top bit set, or gets it by this sum. Carries spoil only later bytes. */
        const uint64_t others = (word | (word + (0x7f - 9) * each_byte)) & 0x80 * each_byte;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;

        word <<= 64 - 8 * count; /* shifts in leading zeros; then neighbours merge into pairs, fours, all */
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
        word = (word * 10000 + (word >> 32)) & UINT64_C(0x00000000ffffffff);
        *value = *value * scales[count] + word;
        text += count;
    }
    return text;
}

/* For digits that may have overflowed. Zeros that end a fraction are dropped first, so that a large integer
 * printed with "%f" stays whole. */
static void rescan_digits(const char *text, const char *end, number *scanned) {
    for (; scanned->magnitude.exponent < 0 && end[-1] == '0'; end--) scanned->magnitude.exponent++;
    uint64_t value = 0;
    for (; text < end && !scanned->too_long; text++) {
        if (*text == '.') continue;
        scanned->too_long =
            __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *text - '0', &value);
    }
    scanned->magnitude.digits = value;
}

static const char *scan_word(const char *text, number *scanned) {
    static const struct {
        const char *word;
        number_kind kind;
    } words[] = {{"nan(ind)", NUMBER_NAN}, /* as Microsoft's C library prints some NaNs */
                 {"nan(snan)", NUMBER_NAN},        {"nan", NUMBER_NAN},
                 {"infinity", NUMBER_INFINITY},    {"inf", NUMBER_INFINITY},
                 {"\xe2\x88\x9e", NUMBER_INFINITY}};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (strncasecmp(text, words[i].word, strlen(words[i].word)) == 0) {
            scanned->kind = words[i].kind;
            return text + strlen(words[i].word);
        }
    }
    return NULL;
}

/* `text` is at an 'e', which belongs to the number only if digits follow. */
static const char *scan_exponent(const char *text, number *scanned) {
    const bool negative = text[1] == '-';
    const char *next = text + 1 + (negative || text[1] == '+');
    if (!is_digit(*next)) return text;
    int exponent = 0;
    for (; is_digit(*next); next++) {
        if (exponent <= EXPONENT_LIMIT) exponent = exponent * 10 + (*next - '0');
    }
    scanned->kind = NUMBER_REAL;
    scanned->too_long |= exponent > EXPONENT_LIMIT;
    scanned->magnitude.exponent += negative ? -exponent : exponent;
    return next;
}

const char *number_scan(const char *text, number *scanned) {
    static const char typeset_minus[] = "\xe2\x88\x92";
    bool negative = *text == '-';
    if (memcmp(text, typeset_minus, sizeof typeset_minus - 1) == 0) {
        negative = true;
        text += sizeof typeset_minus - 1;
    } else {
        text += negative | (*text == '+');
    }
    *scanned = (number){.kind = NUMBER_INTEGER, .negative = negative, .unsigned_text = text};
    if (!is_digit(text[0]) && !(text[0] == '.' && is_digit(text[1]))) return scan_word(text, scanned);

    uint64_t digits = 0;
    const char *end = scan_digits(text, &digits);
    ptrdiff_t count = end - text;
    if (*end == '.') {
        const char *fraction = end + 1;
        end = scan_digits(fraction, &digits);
        count += end - fraction;
        scanned->kind = NUMBER_REAL;
        scanned->too_long = end - fraction > EXPONENT_LIMIT;
        scanned->magnitude.exponent = scanned->too_long ? 0 : -(int)(end - fraction);
    }
    scanned->magnitude.digits = digits;
    if (count > SAFE_DIGITS) rescan_digits(text, end, scanned);
    return *end == 'e' || *end == 'E' ? scan_exponent(end, scanned) : end;
}

/* ---- Converting ---- */

key_range key_range_of(lanesort_type type, bool exact_integers) {
    const bool is_signed =
        type == LANESORT_INT8 || type == LANESORT_INT16 || type == LANESORT_INT32 || type == LANESORT_INT64;
    const uint64_t all_ones = type == LANESORT_BOOL ? 1 : UINT64_MAX >> (64 - 8 * lanesort_type_size(type));
    return (key_range){.layout = float_layout_of(type),
                       .most_positive = is_signed ? all_ones / 2 : all_ones,
                       .most_negative = is_signed ? all_ones / 2 + 1 : 0,
                       .exact_integers = exact_integers};
}

/* Takes 1.0 and 1e3 too, as programs that print everything as a float write them. */
static conversion to_integer(const number *scanned, const key_range *range, uint64_t *bits) {
    uint64_t magnitude = scanned->magnitude.digits;
    if (scanned->kind != NUMBER_INTEGER) {
        if (scanned->kind != NUMBER_REAL || scanned->too_long) return NOT_WHOLE;
        for (int power = scanned->magnitude.exponent; power < 0 && magnitude > 0; power++, magnitude /= 10) {
            if (magnitude % 10 != 0) return NOT_WHOLE;
        }
        for (int power = scanned->magnitude.exponent; power > 0 && magnitude > 0; power--) {
            if (__builtin_mul_overflow(magnitude, 10, &magnitude)) return OUT_OF_RANGE;
        }
    }
    /* Masks, since signs are as random as lengths. */
    const uint64_t sign = 0 - (uint64_t)scanned->negative;
    const uint64_t most = (range->most_negative & sign) | (range->most_positive & ~sign);
    *bits = (magnitude ^ sign) - sign;
    return scanned->too_long || magnitude > most ? OUT_OF_RANGE : CONVERTED;
}

/* The command never calls setlocale, so the C library's decimal mark is the point. */
static uint64_t round_slowly(const char *text, float_layout layout) {
    if (layout.fraction_bits == float_layout_of(LANESORT_FLOAT32).fraction_bits) {
        return float_narrow((double)strtof(text, NULL), layout); /* by way of a double it could round twice */
    }
    const double value = strtod(text, NULL);
    if (layout.fraction_bits < float_layout_of(LANESORT_FLOAT64).fraction_bits)
        return float_narrow(value, layout);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool fits_significand(const number *integer, float_layout layout) {
    const uint64_t digits = integer->magnitude.digits;
    return !integer->too_long &&
           (digits == 0 || digits >> __builtin_ctzll(digits) >> layout.fraction_bits <= 1);
}

static conversion to_float(const number *scanned, const key_range *range, uint64_t *bits) {
    const float_layout layout = range->layout;
    if (scanned->kind == NUMBER_INTEGER && range->exact_integers && !fits_significand(scanned, layout)) {
        return INEXACT;
    }
    uint64_t magnitude = 0;
    if (scanned->kind == NUMBER_NAN) {
        magnitude = float_infinity(layout) | UINT64_C(1) << (layout.fraction_bits - 1);
    } else if (scanned->kind == NUMBER_INFINITY) {
        magnitude = float_infinity(layout);
    } else if (scanned->too_long || scanned->magnitude.digits > 0) {
        if (scanned->too_long || !float_from_decimal(scanned->magnitude, layout, &magnitude)) {
            magnitude = round_slowly(scanned->unsigned_text, layout);
        }
        if (magnitude >= float_infinity(layout)) return OUT_OF_RANGE;
    }
    *bits = magnitude | float_sign_bit(layout) * scanned->negative;
    return CONVERTED;
}

conversion number_to_key(const number *scanned, const key_range *range, uint64_t *bits) {
    return range->layout.fraction_bits > 0 ? to_float(scanned, range, bits)
                                           : to_integer(scanned, range, bits);
}
