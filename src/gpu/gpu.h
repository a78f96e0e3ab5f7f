// Runs an operation on the GPU: opens the device, provides the workspace, and waits if the arrays lie in host
// memory.
#ifndef LANESORT_GPU_GPU_H
#define LANESORT_GPU_GPU_H

#include "core/arena.h"
#include "gpu/runtime/driver.h"

// Enqueues a whole job. With a counting arena it enqueues nothing and only takes what it would need.
typedef lanesort_status (*gpu_enqueue)(const void *job, gpu_queue *queue, arena *workspace);

lanesort_status gpu_run(gpu_enqueue enqueue, const void *job, const lanesort_exec *exec);
lanesort_status gpu_workspace_size(gpu_enqueue enqueue, const void *job, const lanesort_exec *exec,
                                   size_t *size_out);

#endif
