// The parameters of assertion.cu.
#ifndef LANESORT_GPU_ASSERTION_PARAMS_H
#define LANESORT_GPU_ASSERTION_PARAMS_H

#include "core/job.h"

typedef struct assertion_params {
    const uint32_t *status;
    operation checked;  // chooses the message
} assertion_params;

#endif
