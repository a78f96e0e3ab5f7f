// Lists and tables as text. Nothing here depends on the locale. docs/command.md lists what is accepted.
#ifndef LANESORT_CLI_TEXT_H
#define LANESORT_CLI_TEXT_H

#include "charconv.h"
#include "table.h"

// Zero bytes after the text, which has no others, so that scanners need no bounds.
enum { TEXT_PADDING = 16 };

// Whether the start of a file looks more like written numbers than like binary keys.
bool text_is_likely(const char *bytes, size_t size);

// The encoding that a byte-order mark names, else `stated`. NULL: the bytes pass through as they are.
const char *text_encoding(const char *bytes, size_t size, const char *stated);

// Refuses bytes that hold a zero from `start` on. `name` is for messages.
bool text_check_zeros(const char *name, const char *bytes, size_t start, size_t size);

// Replaces `*bytes`, which come from malloc, with the same text in another encoding and room for padding.
bool text_convert(const char *name, const char *from, const char *to, char **bytes, size_t *size);

// Decodes and parses the `size` bytes of `result->text`, which has room for the padding.
bool text_parse(const char *name, const settings *asked, size_t size, table *result);

// Prints `count` keys of an array in C order, from key `first`, and returns the bytes used. Each key gets a
// line; in an array of higher rank, each run along the last axis does, with `separator` between its keys.
size_t text_print(const array *values, uint64_t first, size_t count, char separator, char *text);

#endif
