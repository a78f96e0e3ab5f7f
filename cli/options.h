// Commands, their options, and the parser and the help text that both derive from one table.
#ifndef LANESORT_CLI_OPTIONS_H
#define LANESORT_CLI_OPTIONS_H

#include <stddef.h>

#include "device.h"
#include "format.h"
#include "span.h"

enum { MAX_COLUMNS = 32, MAX_PROBABILITIES = 1024 };

#define DELIMITERS ",;\t| "

// One --column.
typedef struct column_choice {
    span name;
    uint64_t number;  // from 1
    bool may_be_name, may_be_number;
    bool ascending, descending;  // as a suffix says
} column_choice;

typedef enum quantile_method { LINEAR, MIDPOINT, LOWER, HIGHER, NEAREST } quantile_method;

// What the command line asked for.
typedef struct settings {
    const char *input;          // "-": standard input
    const char *output;         // "-": standard output
    const char *second_output;  // NULL: none
    file_format input_format, output_format;
    lanesort_type type;  // LANESORT_DEFAULT_TYPE: the input's own
    device device;
    uint64_t k;
    int axis;
    bool k_given, axis_given, counts, flatten, descending, smallest, stats;
    double probabilities[MAX_PROBABILITIES];
    size_t probability_count;
    quantile_method method;

    const char *text_option;  // the name of one that was given of those below
    column_choice columns[MAX_COLUMNS];
    size_t column_count;
    uint64_t skip_lines;
    const char *encoding;
    char delimiter, decimal_mark;  // 0: not stated
    bool header, no_header;
} settings;

static inline bool is_descending(const settings *asked, size_t column) {
    return asked->columns[column].descending || (asked->descending && !asked->columns[column].ascending);
}

typedef struct option {
    const char *name;        // "--output"
    const char *value_name;  // NULL: it takes no value, and sets the bool at offset `flag` of the settings
    const char *help;
    const char *accepts;
    bool (*set)(settings *, const char *value);  // false: the value is not `accepts`
    const char *short_name;                      // "-o"
    size_t flag;
    bool only_text;
} option;

extern const option OPTION_INDICES, OPTION_COLUMNS, OPTION_COLUMN, OPTION_AXIS;

bool parse_integer(const char *text, long long least, long long most, long long *value);
bool set_axis(settings *asked, const char *value);

typedef struct command {
    const char *name;
    const char *summary;      // one line, for the list of commands
    const char *description;  // for its own help
    const char *examples;
    const option *const *options;  // ends with NULL
    bool reads_file;               // takes FILE and the options for output, formats and devices
    int (*run)(const settings *);  // returns the exit code
} command;

extern const command COMMAND_SORT, COMMAND_UNIQUE, COMMAND_TOP, COMMAND_QUANTILE, COMMAND_INFO;

// Parses the NULL-terminated arguments after the command's name, runs it and returns the exit code.
int run_command(const command *chosen, char **arguments);

#endif
