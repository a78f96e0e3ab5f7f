// The file formats, and what tells them apart.
#ifndef LANESORT_CLI_FORMAT_H
#define LANESORT_CLI_FORMAT_H

#include <stddef.h>

// A foreign format is a well-known one that is neither read nor written. Any bytes are valid raw keys, so
// such a file must be recognised to be refused.
typedef enum file_format {
    FORMAT_UNKNOWN = 0,
    FORMAT_NPY,
    FORMAT_RAW,
    FORMAT_TEXT,
    FORMAT_FOREIGN
} file_format;

file_format format_named(const char *name);
file_format format_of_extension(const char *path);

// What stands between the columns of a text table of this name.
char format_separator(const char *path);

// If a file starts like a foreign one, what it is and what to do with it. Else NULL.
const char *format_explain_foreign(const char *bytes, size_t size);

#endif
