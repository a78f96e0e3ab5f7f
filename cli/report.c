#include "report.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PHASES = 8, REDRAW_NANOSECONDS = 200000000 };

// A job that ends sooner than this needs no reassurance.
static const double QUIET_SECONDS = 1.0;

typedef struct phase {
    const char *name;
    double seconds;
} phase;

// The sort is one library call, so a thread of its own redraws the line. `lock` guards this struct and
// standard error.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    phase phases[MAX_PHASES];
    phase *current;
    double job_start, phase_start;
    uint64_t done, total;
    bool hidden, on_screen;
} progress;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void erase_line(void) {
    if (progress.on_screen) fputs("\r\033[K", stderr);
    progress.on_screen = false;
}

static void draw_line(void) {
    const double elapsed = now() - progress.job_start;
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    const bool in_background = foreground > 0 && foreground != getpgrp();
    if (!progress.current || progress.hidden || in_background || elapsed < QUIET_SECONDS) return;

    char percent[16] = "";
    if (progress.total > 0) {
        snprintf(percent, sizeof percent, " %.0f%%", 100.0 * (double)progress.done / (double)progress.total);
    }
    fprintf(stderr, "\rlanesort: %s%s (%.0f s)\033[K", progress.current->name, percent, elapsed);
    progress.on_screen = true;
}

// Runs until the process ends: joining it would make short jobs wait for its sleep.
static void *redraw_forever(void *unused) {
    const struct timespec interval = {.tv_nsec = REDRAW_NANOSECONDS};
    for (;;) {
        nanosleep(&interval, NULL);
        pthread_mutex_lock(&lock);
        draw_line();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&lock);
    erase_line();
    fputs("lanesort: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    pthread_mutex_unlock(&lock);
    va_end(arguments);
}

excerpt excerpt_of(span text) {
    enum { SHOWN = 56 };  // leaves room for the rest of a UTF-8 sequence, an escape and the dots
    excerpt result = {{0}};
    size_t used = 0;
    const char *begin = text.begin;
    for (; begin < text.end; begin++) {
        const unsigned char byte = (unsigned char)*begin;
        const bool continues_character = (byte & 0xc0) == 0x80;
        if (used >= (continues_character ? SHOWN + 3U : SHOWN)) break;
        if ((byte < ' ' && byte != '\t') || byte == 0x7f) {
            used += (size_t)snprintf(result.text + used, sizeof result.text - used, "\\x%02x", byte);
        } else {
            result.text[used++] = *begin;
        }
    }
    if (begin < text.end) memcpy(result.text + used, "...", sizeof "...");
    return result;
}

void progress_start(void) {
    progress.job_start = now();
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0)) return;
    pthread_t thread;
    if (pthread_create(&thread, NULL, redraw_forever, NULL) == 0) pthread_detach(thread);
}

// A phase that runs again, as writing does for a second output, adds to its earlier time.
static phase *find_phase(const char *name) {
    phase *found = progress.phases;
    while (found < &progress.phases[MAX_PHASES - 1] && found->name && strcmp(found->name, name) != 0) found++;
    found->name = name;
    return found;
}

void progress_phase(const char *name, uint64_t total) {
    pthread_mutex_lock(&lock);
    const double time = now();
    if (progress.current) progress.current->seconds += time - progress.phase_start;
    progress.current = name ? find_phase(name) : NULL;
    progress.phase_start = time;
    progress.done = 0;
    progress.total = total;
    progress.hidden = false;
    erase_line();
    pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t steps) {
    pthread_mutex_lock(&lock);
    progress.done += steps;
    pthread_mutex_unlock(&lock);
}

void progress_hide(void) {
    pthread_mutex_lock(&lock);
    progress.hidden = true;
    erase_line();
    pthread_mutex_unlock(&lock);
}

void progress_stop(void) { progress_phase(NULL, 0); }

void progress_print_times(void) {
    for (size_t i = 0; i < MAX_PHASES && progress.phases[i].name; i++) {
        fprintf(stderr, "%-8s%.3f s\n", progress.phases[i].name, progress.phases[i].seconds);
    }
    fprintf(stderr, "%-8s%.3f s\n", "total", progress.phase_start - progress.job_start);
}
