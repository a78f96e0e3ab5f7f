/* One written number: its grammar, and its value as a key. */
#ifndef LANESORT_CLI_NUMBER_H
#define LANESORT_CLI_NUMBER_H

#include "floats.h"

typedef enum number_kind { NUMBER_INTEGER, NUMBER_REAL, NUMBER_INFINITY, NUMBER_NAN } number_kind;

typedef struct number {
    number_kind kind; /* as written: 1.0 and 1e3 are real */
    bool negative;
    bool too_long; /* its digits do not fit `magnitude`, and only `unsigned_text` has the value */
    decimal magnitude;
    const char *unsigned_text;
} number;

/* A key type, with what a conversion needs to know of it worked out once. */
typedef struct key_range {
    float_layout layout;                   /* all zero for integers */
    uint64_t most_positive, most_negative; /* magnitudes, for integers */
    bool exact_integers;                   /* a float must not round what was written as an integer */
} key_range;

typedef enum conversion { CONVERTED, NOT_WHOLE, OUT_OF_RANGE, INEXACT } conversion;

/* Scans the longest number at the start of padded text. Returns its end, or NULL if there is none. */
const char *number_scan(const char *text, number *scanned);

key_range key_range_of(lanesort_type type, bool exact_integers);

/* The key is the low bytes of `*bits`. */
conversion number_to_key(const number *scanned, const key_range *range, uint64_t *bits);

#endif
