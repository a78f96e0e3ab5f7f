// Outputs that lose nothing. A file is written under a temporary name beside its target, and no target is
// replaced until every output is complete and on disk. A stream (standard output, a pipe, a device) cannot
// be replaced, so it is written directly.
//
// The order of calls: prepare; open, write, close; commit all outputs together; release in every case.
#ifndef LANESORT_CLI_OUTPUT_FILE_H
#define LANESORT_CLI_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "temporary.h"

typedef struct output_file {
    const char *path;       // as given; "-" is standard output
    const char *name;       // for messages
    char target[PATH_MAX];  // `path` with its symbolic links followed
    const char *temporary;  // NULL for a stream
    int fd;
    bool existed;
    struct stat status;  // of the target if it existed, else of its folder
    bool exchanged;      // the old target now has the temporary's name
} output_file;

bool output_prepare(output_file *output, const char *path);

bool output_is_stream(const output_file *output);
bool output_is_terminal(const output_file *output);

// Whether the output would replace the file of this name, where "-" is standard input.
bool output_replaces(const output_file *output, const char *path);

// Whether one output would overwrite the other or run into it.
bool outputs_collide(const output_file *first, const output_file *second);

bool output_open(output_file *output);
bool output_write(output_file *output, const void *bytes, size_t size);
bool output_close(output_file *output);

// Replaces all targets, or none.
bool outputs_commit(output_file *outputs, size_t count);

void output_release(output_file *output);

#endif
