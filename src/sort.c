// lanesort_sort and its workspace query: check the call, then hand it to a back end.
#include <stdlib.h>

#include "cpu/cpu.h"
#include "error.h"
#include "exec.h"
#include "gpu/gpu.h"
#include "sort_call.h"

// A status in device memory is work too, since only the GPU can write it.
static bool has_work(const sort_job *job) {
    const bool has_outputs = job->keys_out || job->indices_out || job->payload_count;
    return job->status_out || (has_outputs && job->rows && job->length && job->inner);
}

static size_t cpu_workspace_size(const sort_call *call) {
    arena counter = arena_for_counting();
    cpu_sort(&call->job, call->exec.threads, &counter);
    return arena_size(&counter);
}

static lanesort_status sort_on_cpu(const sort_call *call) {
    const size_t size = cpu_workspace_size(call);
    RETURN_IF_FAILED(check_workspace_size(&call->exec, size));
    void *allocated = NULL;
    if (size && !call->exec.workspace) {
        allocated = cpu_allocate_workspace(size);
        if (!allocated) return fail(LANESORT_OUT_OF_MEMORY, "no memory for a workspace of %zu bytes", size);
    }
    arena workspace = arena_over(allocated ? allocated : call->exec.workspace);
    cpu_sort(&call->job, call->exec.threads, &workspace);
    free(allocated);
    return LANESORT_OK;
}

static lanesort_status run(const sort_call *call) {
    RETURN_IF_FAILED(sort_call_check_arrays(call));
    if (has_work(&call->job)) {
        const bool on_cpu = call->exec.backend == LANESORT_BACKEND_CPU;
        RETURN_IF_FAILED(on_cpu ? sort_on_cpu(call) : gpu_sort(&call->job, &call->exec));
    }
    if (call->args.status_out && call->exec.memory == LANESORT_MEMORY_HOST) {
        *call->args.status_out = LANESORT_OK;
    }
    return LANESORT_OK;
}

static lanesort_status measure(const sort_call *call, size_t *size_out) {
    if (!has_work(&call->job)) {
        *size_out = 0;
    } else if (call->exec.backend == LANESORT_BACKEND_CPU) {
        *size_out = cpu_workspace_size(call);
    } else {
        return gpu_sort_workspace_size(&call->job, &call->exec, size_out);
    }
    return LANESORT_OK;
}

lanesort_status lanesort_sort(const lanesort_sort_args *args, const lanesort_exec *exec) {
    sort_call call;
    lanesort_status status = sort_call_read(&call, args, exec);
    if (status == LANESORT_OK) status = run(&call);
    sort_call_release(&call);
    return status;
}

lanesort_status lanesort_sort_workspace_size(const lanesort_sort_args *args, const lanesort_exec *exec,
                                             size_t *size_out) {
    if (!size_out) return fail(LANESORT_INVALID_ARGUMENT, "size_out is NULL");
    sort_call call;
    lanesort_status status = sort_call_read(&call, args, exec);
    if (status == LANESORT_OK) status = measure(&call, size_out);
    sort_call_release(&call);
    return status;
}
