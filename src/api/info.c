// What the library can say about itself and the machine's processors.
#include <stdio.h>
#include <string.h>

#include "api/sized_struct.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "cpu/threads.h"
#include "gpu/runtime/tuning.h"

#define DOTTED(major, minor, patch) #major "." #minor "." #patch
#define VERSION_TEXT(major, minor, patch) DOTTED(major, minor, patch)

const char *lanesort_version(void) {
    return VERSION_TEXT(LANESORT_VERSION_MAJOR, LANESORT_VERSION_MINOR, LANESORT_VERSION_PATCH);
}

uint32_t lanesort_cpu_threads(void) { return (uint32_t)min_of(cpu_core_count(), MAX_THREADS); }

const char *lanesort_gpu_targets(void) { return driver_targets(); }

lanesort_status lanesort_gpu_count(int32_t *count_out) {
    if (!count_out) return fail(LANESORT_INVALID_ARGUMENT, "count_out is NULL");
    *count_out = 0;
    return driver_count(count_out);
}

lanesort_status lanesort_describe_gpu(int32_t gpu, lanesort_gpu_info *info_out) {
    lanesort_gpu_info info;
    RETURN_IF_FAILED(read_sized_struct(&info, sizeof info, SIZE_THROUGH(lanesort_gpu_info, driver_version),
                                       info_out, "info_out"));
    if (gpu < 0) return fail(LANESORT_INVALID_ARGUMENT, "gpu is %d, but ordinals start at 0", gpu);
    gpu_limits limits;
    RETURN_IF_FAILED(driver_describe(gpu, &info, &limits));
    (void)snprintf(info.tuning, sizeof info.tuning, "%s", tuning_for(&limits)->name);
    memcpy(info_out, &info, info.struct_size < sizeof info ? info.struct_size : sizeof info);
    return LANESORT_OK;
}
