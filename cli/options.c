#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report.h"

// ---- The options ----

bool parse_integer(const char *text, long long least, long long most, long long *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0 && *value >= least && *value <= most;
}

static bool set_output(settings *asked, const char *value) {
    asked->output = value;
    return *value != '\0';
}

static bool set_indices(settings *asked, const char *value) {
    asked->second_output = value;
    return *value != '\0';
}

bool set_axis(settings *asked, const char *value) {
    long long axis = 0;
    if (!parse_integer(value, INT32_MIN, INT32_MAX, &axis)) return false;
    asked->axis = (int)axis;
    asked->axis_given = true;
    return true;
}

static bool set_type(settings *asked, const char *value) {
    for (lanesort_type type = LANESORT_BOOL; lanesort_type_name(type); type++) {
        if (strcmp(value, lanesort_type_name(type)) == 0) {
            asked->type = type;
            return true;
        }
    }
    return false;
}

static bool set_input_format(settings *asked, const char *value) {
    asked->input_format = format_named(value);
    return asked->input_format != FORMAT_UNKNOWN;
}

static bool set_output_format(settings *asked, const char *value) {
    asked->output_format = format_named(value);
    return asked->output_format != FORMAT_UNKNOWN;
}

static bool set_skip_lines(settings *asked, const char *value) {
    long long lines = 0;
    if (!parse_integer(value, 0, INT64_MAX, &lines)) return false;
    asked->skip_lines = (uint64_t)lines;
    return true;
}

static bool take_affix(span *text, const char *affix) {
    const size_t length = strlen(affix);
    const bool is_suffix = *affix == ':';
    if (length_of(*text) < length || memcmp(is_suffix ? text->end - length : text->begin, affix, length) != 0)
        return false;
    *text = is_suffix ? (span){text->begin, text->end - length} : (span){text->begin + length, text->end};
    return true;
}

static bool add_column(settings *asked, const char *value) {
    if (asked->column_count == MAX_COLUMNS) return FAIL("at most %d columns can be keys", MAX_COLUMNS);
    column_choice *choice = &asked->columns[asked->column_count++];
    span *name = &choice->name;
    *name = (span){value, value + strlen(value)};
    choice->descending = take_affix(name, ":desc");
    choice->ascending = !choice->descending && take_affix(name, ":asc");
    choice->may_be_name = !take_affix(name, "number:");
    char *end = NULL;
    choice->number = strtoull(name->begin, &end, 10);
    choice->may_be_number = is_digit(*name->begin) && end == name->end;
    return choice->may_be_number ||
           (choice->may_be_name && (take_affix(name, "name:") || length_of(*name) > 0));
}

static bool set_only_column(settings *asked, const char *value) {
    return asked->column_count == 0 && add_column(asked, value) && !asked->columns[0].descending;
}

static bool set_delimiter(settings *asked, const char *value) {
    if (strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0) value = "\t";
    asked->delimiter = *value;
    return is_one_of(*value, DELIMITERS) && value[1] == '\0';
}

static bool set_decimal_mark(settings *asked, const char *value) {
    asked->decimal_mark = *value;
    return is_one_of(*value, ".,") && value[1] == '\0';
}

static bool set_encoding(settings *asked, const char *value) {
    asked->encoding = value;
    return *value != '\0' && !strchr(value, '/');  // iconv's //IGNORE would drop bytes
}

static bool set_device(settings *asked, const char *value) {
    static const char numbered[] = "cuda:";
    long long gpu = 0;
    const bool is_cpu = strcmp(value, "cpu") == 0;
    const bool is_gpu =
        strcmp(value, "cuda") == 0 || (strncmp(value, numbered, strlen(numbered)) == 0 &&
                                       parse_integer(value + strlen(numbered), 0, INT32_MAX, &gpu));
    asked->device.backend = is_gpu   ? LANESORT_BACKEND_CUDA
                            : is_cpu ? LANESORT_BACKEND_CPU
                                     : LANESORT_BACKEND_AUTO;
    asked->device.gpu = (int32_t)gpu;
    return is_cpu || is_gpu || strcmp(value, "auto") == 0;
}

static bool set_threads(settings *asked, const char *value) {
    long long threads = 0;
    if (!parse_integer(value, 1, INT32_MAX, &threads)) return false;
    asked->device.threads = (uint32_t)threads;
    return true;
}

// As in GNU's tools: K and KiB are 1024 bytes, and KB is 1000. Returns 0 for anything else.
static uint64_t bytes_in_unit(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (*unit == '\0') return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    const bool is_decimal = strcasecmp(unit + 1, "B") == 0;
    if (!prefix || !(is_decimal || unit[1] == '\0' || strcasecmp(unit + 1, "iB") == 0)) return 0;
    uint64_t bytes = 1;
    for (const char *step = prefixes; step <= prefix; step++) bytes *= is_decimal ? 1000 : 1024;
    return bytes;
}

static bool set_memory_limit(settings *asked, const char *value) {
    char *unit = NULL;
    errno = 0;
    const long long count = strtoll(value, &unit, 10);
    return errno == 0 && count > 0 &&
           !__builtin_mul_overflow(count, bytes_in_unit(unit), &asked->device.gpu_memory_limit) &&
           asked->device.gpu_memory_limit > 0;
}

const option OPTION_INDICES = {"--indices", "OUT2", "write each key's position in the input, from 0, to OUT2",
                               "a file name", .set = set_indices};
const option OPTION_COLUMNS = {"--column",
                               "KEY",
                               "a table's key, by name or from 1, with :asc or :desc; repeat to break ties",
                               "a name or a number",
                               add_column,
                               .only_text = true};
const option OPTION_COLUMN = {"--column",
                              "KEY",
                              "a table's column, by name or from 1",
                              "one name or number in all, with no direction",
                              set_only_column,
                              .only_text = true};
const option OPTION_AXIS = {"--axis", "N", "the axis of a .npy array (default: -1, the last)", "an integer",
                            .set = set_axis};

static const option FILE_OPTIONS[] = {
    {"--output", "OUT", "write to OUT, which may be FILE (default: standard output)", "a file name",
     set_output, .short_name = "-o"},
    {"--flatten", .help = "take all numbers of an array or a table as one list",
     .flag = offsetof(settings, flatten)},
    {"--type", "TYPE", "the key type of raw or text input, such as float32",
     "bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32 or float64",
     .set = set_type},
    {"--input-format", "FORMAT", "npy, raw or text (default: by content and extension)", "npy, raw or text",
     .set = set_input_format},
    {"--output-format", "FORMAT", "the same for OUT (default: by extension, else as FILE)",
     "npy, raw or text", .set = set_output_format},
    {"--delimiter", "CHAR", "what divides a table's cells (default: as its header shows)",
     "',', ';', '|', ' ' or tab", set_delimiter, .only_text = true},
    {"--decimal", "CHAR", "the decimal mark (default: as the numbers show)", "'.' or ','", set_decimal_mark,
     .only_text = true},
    {"--header", .help = "the first row holds names, even if they are numbers",
     .flag = offsetof(settings, header), .only_text = true},
    {"--no-header", .help = "the first row holds values", .flag = offsetof(settings, no_header),
     .only_text = true},
    {"--skip-lines", "N", "ignore the first N lines of text", "a count", .set = set_skip_lines},
    {"--encoding", "NAME", "of text that has no byte-order mark, such as UTF-16LE",
     "a name that iconv -l lists", set_encoding, .only_text = true},
    {"--device", "DEVICE", "auto, cpu, cuda or cuda:N (default: auto, by size)", "auto, cpu, cuda or cuda:N",
     .set = set_device},
    {"--memory-limit", "SIZE", "use at most SIZE of GPU memory (default: what is free)",
     "a whole number of bytes, or of K, M, G or T, such as 1500M", .set = set_memory_limit},
    {"--threads", "N", "use at most N CPU threads (default: all cores)", "a count of 1 or more",
     .set = set_threads},
    {"--stats", .help = "print the device and each phase's time on standard error",
     .flag = offsetof(settings, stats)},
    {0},
};

// The command's own options, then those of every command that reads a file. NULL past the last.
static const option *option_at(const command *chosen, size_t position) {
    size_t own = 0;
    while (chosen->options[own]) own++;
    if (position < own) return chosen->options[position];
    return chosen->reads_file && FILE_OPTIONS[position - own].name ? &FILE_OPTIONS[position - own] : NULL;
}

// ---- Help ----

static void print_option(const char *short_name, const char *name, const char *value_name, const char *help) {
    char label[64];
    snprintf(label, sizeof label, "%s%s%s %s", short_name ? short_name : "", short_name ? ", " : "", name,
             value_name ? value_name : "");
    printf("  %-24s%s\n", label, help);
}

static void print_help(const command *chosen) {
    printf("Usage: lanesort %s%s\n\n%s\nOptions:\n", chosen->name,
           chosen->reads_file ? " [FILE] [OPTIONS]" : "", chosen->description);
    for (size_t i = 0; option_at(chosen, i); i++) {
        const option *entry = option_at(chosen, i);
        print_option(entry->short_name, entry->name, entry->value_name, entry->help);
    }
    print_option("-h", "--help", NULL, "show this help");
    printf("\nExamples:\n%s", chosen->examples);
}

// ---- Parsing ----

// Names must be given in full, unlike with getopt_long: an abbreviation in a script would break as soon as a
// new option shared it. `attached` receives the value in "--name=value", "-o=value" or "-ovalue".
static const option *find_option(const command *chosen, const char *argument, const char **attached) {
    const size_t length = strcspn(argument, "=");
    for (size_t i = 0; option_at(chosen, i); i++) {
        const option *entry = option_at(chosen, i);
        if (strlen(entry->name) == length && strncmp(argument, entry->name, length) == 0) {
            *attached = argument[length] == '=' ? argument + length + 1 : NULL;
            return entry;
        }
        const char *short_name = entry->short_name ? entry->short_name : entry->name;
        if (strlen(short_name) == 2 && strncmp(argument, short_name, 2) == 0) {
            *attached = argument[2] != '\0' ? argument + 2 + (argument[2] == '=') : NULL;
            return entry;
        }
    }
    return NULL;
}

static bool is_option(const char *argument) { return argument[0] == '-' && argument[1] != '\0'; }

// Leaves `*position` at the last argument used.
static bool parse_option(const command *chosen, char **arguments, size_t *position, settings *asked) {
    const char *value = NULL;
    const option *entry = find_option(chosen, arguments[*position], &value);
    if (!entry) return FAIL("unknown option '%s'", arguments[*position]);
    if (entry->only_text) asked->text_option = entry->name;
    if (!entry->value_name) {
        *((bool *)asked + entry->flag) = true;
        return !value || FAIL("%s takes no value", entry->name);
    }
    if (!value) {
        // "-o --descending" is a forgotten name, not a wish for a file of that name.
        value = arguments[++*position];
        if (!value || (is_option(value) && !isdigit((unsigned char)value[1]))) {
            return FAIL("%s needs %s", entry->name, entry->accepts);
        }
    }
    return entry->set(asked, value) || FAIL("%s needs %s, not '%s'", entry->name, entry->accepts, value);
}

// Nobody means to sort a terminal or /dev/null unasked. In a batch job, "unique --counts keys.txt" would
// replace the keys with the counts of nothing.
static bool default_to_standard_input(settings *asked) {
    struct stat status;
    asked->input = "-";
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISCHR(status.st_mode)) return true;
    if (!asked->second_output) return FAIL("no input: name a file, or '-' for standard input");
    return FAIL("no input: '%s' names an output; name a file too, or '-' for standard input",
                asked->second_output);
}

static bool parse_arguments(const command *chosen, char **arguments, settings *asked) {
    bool options_ended = false;
    for (size_t i = 0; arguments[i]; i++) {
        const char *argument = arguments[i];
        if (options_ended || !is_option(argument)) {
            if (!chosen->reads_file) return FAIL("unexpected argument '%s'", argument);
            if (asked->input) return FAIL("unexpected second file '%s'; name the output with -o", argument);
            asked->input = argument;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (!parse_option(chosen, arguments, &i, asked)) {
            return false;
        }
    }
    if (asked->axis_given && asked->flatten) return FAIL("--axis and --flatten exclude each other");
    if (asked->column_count && asked->flatten) return FAIL("--column and --flatten exclude each other");
    if (asked->header && asked->no_header) return FAIL("--header and --no-header exclude each other");
    if (asked->delimiter == ',' && asked->decimal_mark == ',')
        return FAIL("--delimiter and --decimal must differ");
    if (asked->skip_lines > 0) asked->text_option = "--skip-lines";
    return !chosen->reads_file || asked->input || default_to_standard_input(asked);
}

static bool asks_for_help(char **arguments) {
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0) return true;
    }
    return false;
}

int run_command(const command *chosen, char **arguments) {
    if (asks_for_help(arguments)) {
        print_help(chosen);
        return EXIT_SUCCESS;
    }
    settings asked = {.output = "-", .axis = -1};
    const int code = parse_arguments(chosen, arguments, &asked) ? chosen->run(&asked) : EXIT_USAGE;
    if (code == EXIT_USAGE) fprintf(stderr, "See 'lanesort %s --help'.\n", chosen->name);
    return code;
}
