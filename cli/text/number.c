// The grammar of numbers, and their exact values.
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "charconv.h"
#include "value.h"

enum { SAFE_DIGITS = 19 };  // any this many fit 64 bits

// ---- Scanning ----

// Appends a run of digits to `*value`, modulo 2^64. It takes up to eight at a time with no branch on their
// count, which varies too randomly to predict.
static inline const char *scan_digits(const char *text, uint64_t *value) {
    static const uint64_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    while (is_digit(*text)) {
        uint64_t word = 0;
        memcpy(&word, text, sizeof word);
        word ^= '0' * each_byte;
        // A byte over 9 has its top bit set, or gets it by this sum. Carries spoil only later bytes.
        const uint64_t others = (word | (word + (0x7f - 9) * each_byte)) & 0x80 * each_byte;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;

        word <<= 64 - 8 * count;  // shifts in leading zeros; then neighbours merge into pairs, fours, all
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
        word = (word * 10000 + (word >> 32)) & UINT64_C(0x00000000ffffffff);
        *value = *value * scales[count] + word;
        text += count;
    }
    return text;
}

static const char *scan_word(const char *text, number *scanned) {
    static const struct {
        const char *word;
        number_kind kind;
    } words[] = {{"nan(ind)", NUMBER_NAN},  // as Microsoft's C library prints some NaNs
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

// `text` is at an 'e', which belongs to the number only if digits follow. Returns NULL for an exponent so
// large that sums with it could overflow.
static const char *scan_exponent(const char *text, number *scanned) {
    if (!is_digit(text[1 + is_one_of(text[1], "+-")])) return text;
    char *end = NULL;
    scanned->kind = NUMBER_REAL;
    scanned->exponent = strtoll(text + 1, &end, 10);
    return scanned->exponent > INT64_MIN / 2 && scanned->exponent < INT64_MAX / 2 ? end : NULL;
}

const char *number_scan(span text, bool takes_comma, number *scanned) {
    static const char typeset_minus[] = "\xe2\x88\x92";
    const bool typeset = memcmp(text.begin, typeset_minus, sizeof typeset_minus - 1) == 0;
    const bool minus = *text.begin == '-';
    const char *begin = text.begin + (typeset ? sizeof typeset_minus - 1 : minus | (*text.begin == '+'));
    *scanned = (number){.kind = NUMBER_INTEGER, .negative = minus || typeset};

    const char *mark = scan_digits(begin, &scanned->whole), *end = mark;
    if (*mark == '.' || (takes_comma && *mark == ',' && mark < text.end && is_digit(mark[1]))) {
        uint64_t unused = 0;
        end = scan_digits(mark + 1, &unused);
        scanned->kind = NUMBER_REAL;
    }
    scanned->fraction = (span){mark, end};
    if (mark == begin && end <= mark + 1) {
        end = scan_word(begin, scanned);
    } else if (*end == 'e' || *end == 'E') {
        end = scan_exponent(end, scanned);
    }
    scanned->text = (span){begin, end};
    return end;
}

// ---- Exact values ----

static const int64_t NO_POWER = INT64_MIN;

// The digit that counts 10^power.
static int digit_at(const number *value, int64_t power) {
    const char *mark = value->fraction.begin;
    const int64_t place = power - value->exponent;
    if (place >= 0) return place < mark - value->text.begin ? mark[-1 - place] - '0' : 0;
    return -place < value->fraction.end - mark ? mark[-place] - '0' : 0;
}

// No written digit counts less than this power of ten.
static int64_t last_power(const number *value) {
    return value->exponent - (int64_t)length_of(value->fraction);
}

// The power of the first digit, from `power` down, that is not 0.
static int64_t next_power(const number *value, int64_t power) {
    const int64_t highest = value->exponent + (value->fraction.begin - value->text.begin);
    for (power = power < highest ? power : highest; power >= last_power(value); power--) {
        if (digit_at(value, power) != 0) return power;
    }
    return NO_POWER;
}

static int signed_digit_at(const number *value, int64_t power) {
    return value->negative ? -digit_at(value, power) : digit_at(value, power);
}

int number_compare(const number *first, const number *second) {
    for (int64_t power = INT64_MAX;; power--) {
        const int64_t of_first = next_power(first, power), of_second = next_power(second, power);
        if (of_first == NO_POWER && of_second == NO_POWER) return 0;
        power = of_first > of_second ? of_first : of_second;
        const int difference = signed_digit_at(first, power) - signed_digit_at(second, power);
        if (difference != 0) return difference;
    }
}

static conversion to_integer(const number *scanned, lanesort_type type, uint64_t *bits) {
    uint64_t magnitude = scanned->whole;
    if (scanned->kind != NUMBER_INTEGER || length_of(scanned->text) > SAFE_DIGITS) {
        if (scanned->kind > NUMBER_REAL || next_power(scanned, -1) != NO_POWER) return NOT_WHOLE;
        magnitude = 0;
        for (int64_t power = next_power(scanned, INT64_MAX); power >= 0; power--) {
            if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
                __builtin_add_overflow(magnitude, digit_at(scanned, power), &magnitude)) {
                return OUT_OF_RANGE;
            }
        }
    }
    // Masks, since signs are as random as lengths.
    const uint64_t sign = 0 - (uint64_t)scanned->negative, largest = largest_integer(type);
    *bits = (magnitude ^ sign) - sign;
    return magnitude > (is_signed(type) ? largest - sign : largest & ~sign) ? OUT_OF_RANGE : CONVERTED;
}

conversion number_to_key(const number *scanned, lanesort_type type, uint64_t *bits) {
    if (!is_float(type)) return to_integer(scanned, type, bits);
    const bool finite = scanned->kind <= NUMBER_REAL;
    const double magnitude =
        finite ? float_parse(scanned->text.begin, scanned->fraction.begin, scanned->text.end, type)
        : scanned->kind == NUMBER_NAN ? (double)NAN
                                      : HUGE_VAL;
    *bits = float_bits(copysign(magnitude, 0.5 - scanned->negative), type);
    return finite && isinf(float_value(*bits, type)) ? OUT_OF_RANGE : CONVERTED;
}
