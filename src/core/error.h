// The message behind lanesort_last_error.
#ifndef LANESORT_CORE_ERROR_H
#define LANESORT_CORE_ERROR_H

#include "lanesort.h"

// Records this thread's message and returns `status`.
__attribute__((format(printf, 2, 3))) lanesort_status fail(lanesort_status status, const char *format, ...);

static inline lanesort_status first_failure(lanesort_status first, lanesort_status second) {
    return first != LANESORT_OK ? first : second;
}

// Returns from the calling function if `call` fails.
#define RETURN_IF_FAILED(call)                      \
    do {                                            \
        const lanesort_status status_ = (call);     \
        if (status_ != LANESORT_OK) return status_; \
    } while (0)

#endif
