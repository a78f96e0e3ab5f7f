// Runs a checked call, or its workspace query, on the back end that it names.
#ifndef LANESORT_API_OPERATION_H
#define LANESORT_API_OPERATION_H

#include "core/arena.h"
#include "gpu/gpu.h"

// Each function is given a counting arena first, with which it only takes what it would need.
typedef struct operation {
    lanesort_status (*on_cpu)(const void *job, const lanesort_exec *exec, arena *workspace);
    gpu_enqueue on_device_arrays;
    gpu_enqueue on_host_arrays;  // also enqueues the copies to the device and back
} operation;

// `exec` comes from read_exec.
lanesort_status operation_run(const operation *self, const void *job, const lanesort_exec *exec);
lanesort_status operation_workspace_size(const operation *self, const void *job, const lanesort_exec *exec,
                                         size_t *size_out);

#endif
