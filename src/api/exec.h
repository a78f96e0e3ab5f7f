// Checks where and how a call runs.
#ifndef LANESORT_API_EXEC_H
#define LANESORT_API_EXEC_H

#include "lanesort.h"

// `given` may be NULL. In the result, the back end is never AUTO.
lanesort_status read_exec(lanesort_exec *exec, const lanesort_exec *given);

// Whether bad input in device memory must stop the GPU, since nothing else would report it.
static inline bool gpu_asserts(const lanesort_exec *exec, const uint32_t *status_out) {
    return exec->memory == LANESORT_MEMORY_DEVICE && !status_out && !exec->unchecked;
}

#endif
