// Stops the GPU if the call's kernels have found bad input. No other kernel may assert: once one that does is
// loaded, the driver enlarges the stack of every thread that the card can hold, by 100 MB in all on an H100.
#include "gpu/assertion/params.h"
#include "gpu/device/thread.cuh"

DEVICE const char *rule_of(operation checked) {
    switch (checked) {
    case OPERATION_UNIQUE:
        return "group numbers lie below the number of groups";
    case OPERATION_TOP_K:
        return "lengths lie within their rows";
    case OPERATION_KTH:
        return "places lie within their rows, quantiles in [0, 1], and offsets in order within the keys";
    case OPERATION_FILTER:
        return "top_k >= 1, 0 <= top_p <= 1 and 0 < temperature < inf";
    default:
        return "offsets never decrease, and lie within the keys";
    }
}

KERNEL(assert_status, assertion_params, 256, 4) {
    wait_for_previous_kernel();
    if (threadIdx.x == 0 && *params.status != LANESORT_OK) fail_assertion(rule_of(params.checked));
}
