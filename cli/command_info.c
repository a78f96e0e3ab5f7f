// lanesort info
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

static void print_gpu(int32_t gpu) {
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    if (lanesort_describe_gpu(gpu, &info) != LANESORT_OK) {
        printf("cuda:%d: unusable: %s\n", gpu, lanesort_last_error());
        return;
    }
    printf("cuda:%d: %s, %.1f GiB, %d multiprocessors, compute capability %d.%d, driver for CUDA %d.%d\n",
           gpu, info.name, (double)info.memory_size / (1 << 30), info.multiprocessors, info.compute_major,
           info.compute_minor, info.driver_version / 1000, info.driver_version % 1000 / 10);
    if (info.target[0] == '\0') {
        puts("  unusable: this build holds no code that it can run");
        return;
    }
    const bool is_machine_code = strncmp(info.target, "sm_", strlen("sm_")) == 0;
    printf("  runs %s (%s), tuning: %s\n", info.target,
           is_machine_code ? "machine code" : "PTX, which the driver compiles at first use", info.tuning);
}

static int run_info(const settings *asked) {
    (void)asked;
    const uint32_t threads = lanesort_cpu_threads();
    const char *targets = lanesort_gpu_targets();
    printf("lanesort %s\nbuilt for: %s\n", lanesort_version(), *targets ? targets : "the CPU only");
    printf("cpu: %u thread%s\n", threads, threads == 1 ? "" : "s");

    int32_t count = 0;
    if (lanesort_gpu_count(&count) != LANESORT_OK) printf("cuda: none: %s\n", lanesort_last_error());
    for (int32_t gpu = 0; gpu < count; gpu++) print_gpu(gpu);
    return EXIT_SUCCESS;
}

const command COMMAND_INFO = {
    .name = "info",
    .summary = "show the version and the devices",
    .description =
        "Shows the version, the GPUs that this build holds code for, and the CPU threads.\n"
        "Then each GPU with the code and the tuning that it gets, or the reason why there is none.\n",
    .examples = "  lanesort info\n",
    .options = (const option *const[]){NULL},
    .run = run_info,
};
