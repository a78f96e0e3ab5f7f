// A piece of the input.
#ifndef LANESORT_CLI_SPAN_H
#define LANESORT_CLI_SPAN_H

#include <stdbool.h>
#include <string.h>

typedef struct span {
    const char *begin, *end;
} span;

static inline size_t length_of(span text) { return (size_t)(text.end - text.begin); }

static inline bool equals(span text, const char *word) {
    return length_of(text) == strlen(word) && memcmp(text.begin, word, strlen(word)) == 0;
}

static inline bool is_digit(char character) { return character >= '0' && character <= '9'; }
static inline bool is_one_of(char character, const char *set) { return character && strchr(set, character); }

static inline bool contains(span text, const char *set) {
    while (*set && !memchr(text.begin, *set, length_of(text))) set++;
    return *set != '\0';
}

#endif
