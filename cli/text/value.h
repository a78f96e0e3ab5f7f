// One written number, date or time: its grammar, and its value as a key.
#ifndef LANESORT_CLI_VALUE_H
#define LANESORT_CLI_VALUE_H

#include "array.h"
#include "span.h"

typedef enum number_kind { NUMBER_INTEGER, NUMBER_REAL, NUMBER_INFINITY, NUMBER_NAN } number_kind;

typedef struct number {
    number_kind kind;  // as written: 1.0 and 1e3 are real
    bool negative;
    span text;      // without the sign
    span fraction;  // the decimal mark and its digits; without a mark, empty and after the whole digits
    int64_t exponent;
    uint64_t whole;  // the digits before the mark, modulo 2^64
} number;

typedef enum conversion { CONVERTED, NOT_WHOLE, OUT_OF_RANGE } conversion;

// Scans the longest number at the start of a piece of padded text. Returns its end, or NULL if there is none.
// The decimal mark is the point or, if `takes_comma`, a comma too.
const char *number_scan(span text, bool takes_comma, number *scanned);

// The key is the low bytes of `*bits`. An integer type takes 1.0 and 1e3 too.
conversion number_to_key(const number *scanned, lanesort_type type, uint64_t *bits);

// Compares two finite numbers exactly, as strcmp does strings.
int number_compare(const number *first, const number *second);

enum { MILLION = 1000000, BILLION = 1000000000, SECONDS_A_DAY = 86400 };

typedef struct moment {
    time_form form;
    int64_t seconds;  // since 1970 or, without a date, since midnight
    int nanoseconds;
} moment;

// Whether all of this piece of padded text is a date or a time that exists.
bool moment_scan(span text, moment *scanned);

// Prints a key in the form of its column, or in a longer one if it needs that.
char *moment_print(char *out, int64_t ticks, const meaning *times);

#endif
