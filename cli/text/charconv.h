// The bits of float keys, and C++'s <charconv> for the C around it.
#ifndef LANESORT_CLI_CHARCONV_H
#define LANESORT_CLI_CHARCONV_H

#include <lanesort.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TEXT_KEY_SIZE = 48 };  // room to print any key and its separator

double float_value(uint64_t bits, lanesort_type type);

// Rounds to the nearest key, ties to even. Too large a value gives infinity.
uint64_t float_bits(double value, lanesort_type type);

// Reads an unsigned decimal whose mark, if it has one, is a point or a comma at `mark`.
double float_parse(const char *begin, const char *mark, const char *end, lanesort_type type);

// As in Python: the fewest digits that read back as the same key, and always a point or an exponent.
char *float_print(char *out, double value, lanesort_type type);

char *integer_print(char *out, uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
