#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[512];

lanesort_status fail(lanesort_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}

const char *lanesort_last_error(void) { return message; }

const char *lanesort_status_name(lanesort_status status) {
    static const char *const names[] = {
        [LANESORT_OK] = "LANESORT_OK",
        [LANESORT_INVALID_ARGUMENT] = "LANESORT_INVALID_ARGUMENT",
        [LANESORT_WORKSPACE_TOO_SMALL] = "LANESORT_WORKSPACE_TOO_SMALL",
        [LANESORT_OUT_OF_MEMORY] = "LANESORT_OUT_OF_MEMORY",
        [LANESORT_NO_GPU] = "LANESORT_NO_GPU",
        [LANESORT_DRIVER_TOO_OLD] = "LANESORT_DRIVER_TOO_OLD",
        [LANESORT_UNSUPPORTED_GPU] = "LANESORT_UNSUPPORTED_GPU",
        [LANESORT_GPU_FAILURE] = "LANESORT_GPU_FAILURE",
        [LANESORT_INTERRUPTED] = "LANESORT_INTERRUPTED",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
