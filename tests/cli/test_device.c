/* The choice that `--device auto` makes, against a library call whose GPU answers as each case says. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

typedef struct scenario {
    lanesort_backend asked;
    lanesort_status gpu_answer;
    uint64_t bytes;
    const char *calls; /* 'g' for the GPU, 'c' for the CPU */
    bool succeeds;
} scenario;

static const scenario SCENARIOS[] = {
    {LANESORT_BACKEND_AUTO, LANESORT_OK, GPU_BREAK_EVEN_BYTES - 1, "c", true},
    {LANESORT_BACKEND_AUTO, LANESORT_OK, GPU_BREAK_EVEN_BYTES, "g", true},
    {LANESORT_BACKEND_AUTO, LANESORT_NO_GPU, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_OUT_OF_MEMORY, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_DRIVER_TOO_OLD, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_UNSUPPORTED_GPU, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_GPU_FAILURE, GPU_BREAK_EVEN_BYTES, "g", false},
    {LANESORT_BACKEND_CPU, LANESORT_OK, GPU_BREAK_EVEN_BYTES, "c", true},
    {LANESORT_BACKEND_CUDA, LANESORT_OK, 1, "g", true},
    {LANESORT_BACKEND_CUDA, LANESORT_OUT_OF_MEMORY, 1, "g", false},
};

enum { MEMORY_LIMIT = 12345 };

static char calls[8];

static lanesort_status record_call(const void *args, const lanesort_exec *exec) {
    const bool on_gpu = exec->backend == LANESORT_BACKEND_CUDA;
    calls[strlen(calls)] = on_gpu ? 'g' : 'c';
    if (exec->gpu_memory_limit != MEMORY_LIMIT) return LANESORT_INVALID_ARGUMENT;
    return on_gpu ? ((const scenario *)args)->gpu_answer : LANESORT_OK;
}

int main(void) {
    int code = EXIT_SUCCESS;
    for (size_t i = 0; i < sizeof SCENARIOS / sizeof SCENARIOS[0]; i++) {
        const scenario *expected = &SCENARIOS[i];
        memset(calls, 0, sizeof calls);
        device chosen = {.backend = expected->asked, .gpu_memory_limit = MEMORY_LIMIT};
        const bool succeeded = device_run(&chosen, expected->bytes, record_call, expected);
        const lanesort_backend last = strchr(calls, 'c') ? LANESORT_BACKEND_CPU : LANESORT_BACKEND_CUDA;
        if (succeeded != expected->succeeds || strcmp(calls, expected->calls) != 0 ||
            chosen.backend != last) {
            printf("scenario %zu: calls '%s', succeeded %d\n", i, calls, succeeded);
            code = EXIT_FAILURE;
        }
    }
    return code;
}
