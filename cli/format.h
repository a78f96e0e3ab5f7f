/* The file formats, and the extensions that name them. */
#ifndef LANESORT_CLI_FORMAT_H
#define LANESORT_CLI_FORMAT_H

typedef enum file_format { FORMAT_UNKNOWN = 0, FORMAT_NPY, FORMAT_RAW, FORMAT_TEXT } file_format;

file_format format_named(const char *name);
file_format format_of_extension(const char *path);

#endif
