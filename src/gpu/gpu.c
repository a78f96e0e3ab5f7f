#include "gpu/gpu.h"

#include "api/exec.h"
#include "core/error.h"

static lanesort_status measure(gpu_enqueue enqueue, const void *job, gpu_queue *queue, size_t *size_out) {
    arena counter = arena_for_counting();
    RETURN_IF_FAILED(enqueue(job, queue, &counter));
    *size_out = arena_size(&counter);
    return LANESORT_OK;
}

static lanesort_status run(gpu_enqueue enqueue, const void *job, const lanesort_exec *exec,
                           gpu_queue *queue) {
    size_t size = 0;
    RETURN_IF_FAILED(measure(enqueue, job, queue, &size));
    if (exec->gpu_memory_limit && size > exec->gpu_memory_limit) {
        return fail(LANESORT_OUT_OF_MEMORY, "gpu_memory_limit is %zu, but this call needs %zu bytes",
                    exec->gpu_memory_limit, size);
    }
    RETURN_IF_FAILED(check_workspace_size(exec, size));
    void *allocated = NULL;
    if (size && !exec->workspace) RETURN_IF_FAILED(driver_allocate(queue, size, &allocated));

    arena workspace = arena_over(allocated ? allocated : exec->workspace);
    lanesort_status status = enqueue(job, queue, &workspace);
    if (allocated) status = first_failure(status, driver_free(queue, allocated));
    // Even after a failure: no copy may still be using the caller's host arrays when the call returns.
    if (exec->memory == LANESORT_MEMORY_HOST) status = first_failure(status, driver_wait(queue));
    return status;
}

lanesort_status gpu_run(gpu_enqueue enqueue, const void *job, const lanesort_exec *exec) {
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    const lanesort_status status = run(enqueue, job, exec, &queue);
    driver_close(&queue);
    return status;
}

lanesort_status gpu_workspace_size(gpu_enqueue enqueue, const void *job, const lanesort_exec *exec,
                                   size_t *size_out) {
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    const lanesort_status status = measure(enqueue, job, &queue, size_out);
    driver_close(&queue);
    return status;
}
