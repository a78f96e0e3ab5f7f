/* Writes an array in any of the formats. */
#ifndef LANESORT_CLI_WRITE_ARRAY_H
#define LANESORT_CLI_WRITE_ARRAY_H

#include "array.h"
#include "format.h"
#include "output_file.h"

/* Opens, fills and closes a prepared output. The array's data is left in the file's order. */
bool write_array(output_file *output, array *values, file_format format);

#endif
