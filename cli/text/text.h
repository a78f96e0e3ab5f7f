/* Numbers as text. Nothing here depends on the locale. docs/command.md lists what is accepted. */
#ifndef LANESORT_CLI_TEXT_H
#define LANESORT_CLI_TEXT_H

#include "array.h"

enum {
    TEXT_PADDING = 16,  /* zero bytes after the text, so that the scanner reads ahead without checks */
    TEXT_KEY_SIZE = 48, /* room to print any key and its separator, with scratch space beyond them */
};

typedef struct text_options {
    const char *name;   /* of the input, for messages */
    lanesort_type type; /* LANESORT_DEFAULT_TYPE: the first of int64, uint64 and float64 that holds all */
    uint64_t skip_lines;
    bool flatten; /* several lines may each hold several numbers */
} text_options;

/* Whether the start of a file looks more like written numbers than like binary keys. */
bool text_is_likely(const char *bytes, size_t size);

/* Refuses a file that starts like binary data, and says what to do with it. */
bool text_check_start(const char *name, const char *bytes, size_t size);

/* Converts UTF-16 and UTF-32 to UTF-8 and adds the padding. `*bytes` comes from malloc, has room for the
 * padding, and may be replaced. */
bool text_decode(const char *name, char **bytes, size_t *size);

/* Parses decoded text into an array of rank 1. */
bool text_parse(const text_options *options, const char *text, size_t size, array *values);

/* Prints `count` keys of an array in C order, from key `first`, and returns the bytes used. Each key gets a
 * line; in an array of higher rank, each run along the last axis does, with `separator` between its keys. */
size_t text_print(const array *values, uint64_t first, size_t count, char separator, char *text);

#endif
