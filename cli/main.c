// The lanesort command: picks the subcommand. docs/command.md is its manual.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "report.h"

static const command *const COMMANDS[] = {&COMMAND_SORT,     &COMMAND_UNIQUE, &COMMAND_TOP,
                                          &COMMAND_QUANTILE, &COMMAND_INFO,   NULL};

static void print_usage(FILE *stream) {
    fputs(
        "Usage: lanesort COMMAND [OPTIONS]\n\n"
        "Sorts numbers and tables in .npy, raw binary, text and CSV files, on an NVIDIA GPU or the "
        "CPU.\n\nCommands:\n",
        stream);
    for (size_t i = 0; COMMANDS[i]; i++)
        fprintf(stream, "  %-12s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs(
        "\nOptions:\n"
        "  -h, --help  show this help; after a command, that command's\n"
        "  --version   show the version\n\n"
        "Example:\n"
        "  lanesort sort keys.npy -o sorted.npy\n",
        stream);
}

// If a standard stream starts out closed, the first file opened takes its number and receives its data.
// Opening the stand-in the wrong way round keeps any use of the stream an error.
static bool reserve_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd) {
            return FAIL("standard stream %d is closed", fd);
        }
    }
    return true;
}

static int dispatch(char **arguments) {
    const char *name = arguments[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        printf("lanesort %s\n", lanesort_version());
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; COMMANDS[i]; i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0) return run_command(COMMANDS[i], arguments + 1);
    }
    report("unknown command '%s'\nSee 'lanesort --help'.", name);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    if (!reserve_standard_streams()) return EXIT_FAILURE;
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const int code = dispatch(argv + 1);
    if (fflush(stdout) != 0) {
        report("standard output: cannot write: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return code;
}
