/* Recognises the input's format and reads it. */
#ifndef LANESORT_CLI_READ_ARRAY_H
#define LANESORT_CLI_READ_ARRAY_H

#include "array.h"
#include "options.h"

/* Memory grows only with the bytes that really are there, whatever a header claims. */
bool read_array(const settings *asked, array *values, file_format *format);

#endif
