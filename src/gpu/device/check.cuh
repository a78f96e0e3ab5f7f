// Reports what a kernel found when it checked offsets, lengths or group numbers.
#pragma once

#include "gpu/device/thread.cuh"
#include "lanesort.h"

// `status` may be NULL. `rule` is what the input must keep, for the assertion's message.
DEVICE void report_check(uint32_t *status, bool asserts, bool is_bad, const char *rule) {
    if (status) *status = is_bad ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    if (asserts && is_bad) fail_assertion(rule);
}
