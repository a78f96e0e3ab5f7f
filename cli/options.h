/* Commands, their options, and the parser and the help text that both derive from one table. */
#ifndef LANESORT_CLI_OPTIONS_H
#define LANESORT_CLI_OPTIONS_H

#include <lanesort.h>

#include "format.h"

/* What the command line asked for. */
typedef struct settings {
    const char *input;         /* "-": standard input */
    const char *output;        /* "-": standard output */
    const char *second_output; /* NULL: none */
    file_format input_format, output_format;
    lanesort_type type; /* LANESORT_DEFAULT_TYPE: the input's own */
    uint64_t skip_lines;
    uint64_t k;
    int axis;
    bool k_given, axis_given, flatten, descending, smallest, stats;
    lanesort_backend backend; /* LANESORT_BACKEND_AUTO: chosen by size */
    int32_t gpu;
    uint32_t threads;
    size_t gpu_memory_limit; /* 0: what is free */
} settings;

typedef struct option {
    const char *name;       /* "--output" */
    const char *short_name; /* "-o", or NULL */
    const char *value_name; /* NULL: takes no value */
    const char *help;
    bool (*set)(settings *, const char *value); /* false: the value is not `accepts` */
    const char *accepts;
} option;

extern const option OPTION_OUTPUT, OPTION_INDICES, OPTION_COUNTS, OPTION_DESCENDING, OPTION_K,
    OPTION_SMALLEST, OPTION_AXIS, OPTION_SLICES, OPTION_FLATTEN;

typedef struct command {
    const char *name;
    const char *summary;     /* one line, for the list of commands */
    const char *description; /* for its own help */
    const char *examples;
    const option *const *options; /* ends with NULL */
    bool reads_file;              /* takes FILE and the options for formats and devices */
    int (*run)(const settings *); /* returns the exit code */
} command;

extern const command COMMAND_SORT, COMMAND_UNIQUE, COMMAND_TOP, COMMAND_INFO;

/* Parses the NULL-terminated arguments after the command's name, runs it and returns the exit code. */
int run_command(const command *chosen, char **arguments);

#endif
