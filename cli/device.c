#include "device.h"

#include <stdio.h>

#include "report.h"

bool device_check(const device *chosen) {
    if (chosen->backend != LANESORT_BACKEND_CUDA) return true;
    progress_phase("start", 0);
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    return lanesort_describe_gpu(chosen->gpu, &info) == LANESORT_OK || FAIL("%s", lanesort_last_error());
}

static lanesort_status call_on(device *chosen, lanesort_backend backend, library_call call,
                               const void *args) {
    chosen->backend = backend;
    const lanesort_exec exec =
        LANESORT_EXEC(.backend = backend, .gpu = chosen->gpu, .threads = chosen->threads,
                      .gpu_memory_limit = chosen->gpu_memory_limit);
    return call(args, &exec);
}

// These failures leave the arrays as they were. After any other, keys sorted in place may be lost.
static bool cpu_can_take_over(lanesort_status status) {
    return status == LANESORT_NO_GPU || status == LANESORT_DRIVER_TOO_OLD ||
           status == LANESORT_UNSUPPORTED_GPU || status == LANESORT_OUT_OF_MEMORY;
}

static lanesort_status call_by_size(device *chosen, uint64_t bytes, library_call call, const void *args) {
    if (bytes >= GPU_BREAK_EVEN_BYTES) {
        const lanesort_status status = call_on(chosen, LANESORT_BACKEND_CUDA, call, args);
        if (!cpu_can_take_over(status)) return status;
        if (status != LANESORT_NO_GPU) report("using the CPU: %s", lanesort_last_error());
    }
    return call_on(chosen, LANESORT_BACKEND_CPU, call, args);
}

bool device_run(device *chosen, uint64_t bytes, library_call call, const void *args) {
    const lanesort_status status = chosen->backend == LANESORT_BACKEND_AUTO
                                       ? call_by_size(chosen, bytes, call, args)
                                       : call_on(chosen, chosen->backend, call, args);
    return status == LANESORT_OK || FAIL("%s", lanesort_last_error());
}

void device_print(const device *chosen) {
    if (chosen->backend == LANESORT_BACKEND_CUDA) {
        lanesort_gpu_info info = LANESORT_GPU_INFO();
        const bool named = lanesort_describe_gpu(chosen->gpu, &info) == LANESORT_OK;
        fprintf(stderr, "%-8scuda:%d, %s\n", "device", chosen->gpu, named ? info.name : "unnamed");
    } else {
        const uint32_t threads = chosen->threads > 0 ? chosen->threads : lanesort_cpu_threads();
        fprintf(stderr, "%-8scpu, up to %u thread%s\n", "device", threads, threads == 1 ? "" : "s");
    }
}
