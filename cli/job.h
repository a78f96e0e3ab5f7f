/* What all commands that turn one file into others share: read, compute, write, replace. */
#ifndef LANESORT_CLI_JOB_H
#define LANESORT_CLI_JOB_H

#include "array.h"
#include "device.h"
#include "options.h"

/* Turns `keys` into the main output, and allocates and fills `second` unless it is NULL. */
typedef bool (*operation)(const settings *asked, device *chosen, array *keys, array *second);

/* Returns the exit code. `phase_name` stands for the operation in the progress line and in `--stats`. */
int run_job(const settings *asked, const char *phase_name, operation compute);

#endif
