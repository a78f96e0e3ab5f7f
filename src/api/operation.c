#include "api/operation.h"

#include <stdlib.h>

#include "api/exec.h"
#include "core/error.h"
#include "cpu/cpu.h"

static size_t cpu_workspace_size(const operation *self, const void *job, const lanesort_exec *exec) {
    arena counter = arena_for_counting();
    (void)self->on_cpu(job, exec, &counter);
    return arena_size(&counter);
}

static lanesort_status run_on_cpu(const operation *self, const void *job, const lanesort_exec *exec) {
    const size_t size = cpu_workspace_size(self, job, exec);
    RETURN_IF_FAILED(check_workspace_size(exec, size));
    void *allocated = NULL;
    if (size && !exec->workspace) {
        allocated = cpu_allocate_workspace(size);
        if (!allocated) return fail(LANESORT_OUT_OF_MEMORY, "no memory for a workspace of %zu bytes", size);
    }
    arena workspace = arena_over(allocated ? allocated : exec->workspace);
    const lanesort_status status = self->on_cpu(job, exec, &workspace);
    free(allocated);
    return status;
}

static gpu_enqueue enqueue_for(const operation *self, const lanesort_exec *exec) {
    return exec->memory == LANESORT_MEMORY_DEVICE ? self->on_device_arrays : self->on_host_arrays;
}

lanesort_status operation_run(const operation *self, const void *job, const lanesort_exec *exec) {
    if (exec->backend == LANESORT_BACKEND_CPU) return run_on_cpu(self, job, exec);
    return gpu_run(enqueue_for(self, exec), job, exec);
}

lanesort_status operation_workspace_size(const operation *self, const void *job, const lanesort_exec *exec,
                                         size_t *size_out) {
    if (exec->backend != LANESORT_BACKEND_CPU) {
        return gpu_workspace_size(enqueue_for(self, exec), job, exec, size_out);
    }
    *size_out = cpu_workspace_size(self, job, exec);
    return LANESORT_OK;
}
