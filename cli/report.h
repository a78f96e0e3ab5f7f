// Everything the command says on standard error: failures, notes, progress and statistics.
#ifndef LANESORT_CLI_REPORT_H
#define LANESORT_CLI_REPORT_H

#include <stdint.h>

#include "span.h"

enum { EXIT_USAGE = 2 };

__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

// Reports and yields false. Whoever finds a failure reports it, once; its callers only pass `false` up.
#define FAIL(...) (report(__VA_ARGS__), false)

// A piece of the input, cut short and with its control characters escaped, so that a message can show it.
typedef struct excerpt {
    char text[80];
} excerpt;

excerpt excerpt_of(span text);

// Starts the clock and, if standard error is a terminal, the progress line.
void progress_start(void);

// Ends the current phase and begins one of `total` steps; 0 means an unknown number.
void progress_phase(const char *name, uint64_t total);

void progress_advance(uint64_t steps);

// Keeps the line off the screen for the rest of this phase, while data may be using the same terminal.
void progress_hide(void);

void progress_stop(void);

// Prints the time of each phase. Call it after progress_stop.
void progress_print_times(void);

#endif
