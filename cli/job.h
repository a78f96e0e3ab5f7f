// What all commands that turn one file into others share: read, compute, write, replace.
#ifndef LANESORT_CLI_JOB_H
#define LANESORT_CLI_JOB_H

#include "output_file.h"
#include "table.h"

#define ABOUT_FILE \
    "FILE is a .npy array, raw binary (with --type), one number a line, or a table (with --column).\n"

typedef struct job {
    const settings *asked;
    device chosen;
    table input;
    array *indices;  // unless NULL, receives each result's position in the input
    array *counts;   // likewise
} job;

// Replaces the first column with the results, unless the input has pieces to write in their place.
typedef bool (*operation)(job *work);

// Returns the exit code. `phase_name` stands for the operation in the progress line and in `--stats`. `use`
// is what it makes of a table.
int run_job(const settings *asked, const char *phase_name, table_use use, operation compute);

// The operation of `lanesort sort`.
bool sort_keys(job *work);

// Recognises the input's format and reads it. Memory grows only with the bytes that really are there,
// whatever a header claims.
bool read_input(const settings *asked, table *data, file_format *format);

// Opens, fills and closes a prepared output. The array's data is left in the file's order.
bool write_array(output_file *output, array *values, file_format format);

// The same for the pieces at these positions. Rows get the input's encoding back, except on a terminal.
bool write_pieces(output_file *output, const table *data, const array *order);

#endif
