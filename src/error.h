// The message behind lanesort_last_error.
#ifndef LANESORT_ERROR_H
#define LANESORT_ERROR_H

#include "lanesort.h"

// Records this thread's message and returns `status`.
__attribute__((format(printf, 2, 3))) lanesort_status fail(lanesort_status status, const char *format, ...);

#endif
