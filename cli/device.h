// Chooses where a library call runs, and makes it.
#ifndef LANESORT_CLI_DEVICE_H
#define LANESORT_CLI_DEVICE_H

#include <lanesort.h>

// The bytes of keys and indices from which `--device auto` tries the GPU. A new process pays about a second
// to start the driver, then about 0.2 s a GiB to copy pageable memory there and back. Four cores sort a GiB
// in about 0.6 s. So the GPU gains 0.4 s a GiB and breaks even between 2 and 3 GiB. These are estimates:
// `--stats` with each device gives a machine's own figures.
#define GPU_BREAK_EVEN_BYTES (UINT64_C(2) << 30)

typedef struct device {
    lanesort_backend backend;  // device_run replaces LANESORT_BACKEND_AUTO with the back end that ran
    int32_t gpu;
    uint32_t threads;         // 0: all
    size_t gpu_memory_limit;  // 0: what is free
} device;

typedef lanesort_status (*library_call)(const void *args, const lanesort_exec *exec);

// Fails if a GPU was asked for by name and is not there, which is better learnt before a long read.
bool device_check(const device *chosen);

// Makes a call on host arrays that hold `bytes` in all.
bool device_run(device *chosen, uint64_t bytes, library_call call, const void *args);

// Prints the line of `--stats` that names the device.
void device_print(const device *chosen);

#endif
