// lanesort_sort and its workspace query: check the call, then hand it to a back end.
#include "gpu/sort/sort.h"
#include "api/arguments.h"
#include "api/operation.h"
#include "api/sort_call.h"
#include "chunks/chunks.h"
#include "cpu/cpu.h"

// A status in device memory is work too, since only the GPU can write it.
static bool has_work(const sort_job *job) {
    const bool has_outputs = job->keys_out || job->indices_out || job->payload_count;
    return job->status_out || (has_outputs && has_elements(sort_input_shape(job)));
}

static lanesort_status on_cpu(const void *job, const lanesort_exec *exec, arena *workspace) {
    return cpu_sort(job, exec, workspace);
}

static lanesort_status on_device_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return device_sort(job, queue, workspace);
}

static lanesort_status on_host_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return staged_sort(job, queue, workspace);
}

static const operation SORT = {on_cpu, on_device_arrays, on_host_arrays};

static bool is_staged(const lanesort_exec *exec) {
    return exec->backend == LANESORT_BACKEND_CUDA && exec->memory == LANESORT_MEMORY_HOST;
}

static lanesort_status run_job(const sort_job *job, const lanesort_exec *exec) {
    if (!is_staged(exec)) return operation_run(&SORT, job, exec);
    size_t whole = 0, budget = 0;
    RETURN_IF_FAILED(operation_workspace_size(&SORT, job, exec, &whole));
    RETURN_IF_FAILED(find_chunks_budget(exec, whole, &budget));
    if (budget) return sort_in_chunks(job, exec, budget, false);
    const lanesort_status status = operation_run(&SORT, job, exec);
    // The device had less room than it seemed to.
    return status == LANESORT_OUT_OF_MEMORY && !exec->workspace ? sort_in_chunks(job, exec, whole, true)
                                                                : status;
}

static lanesort_status run(const sort_call *call) {
    RETURN_IF_FAILED(sort_call_check_arrays(call));
    if (has_work(&call->job)) RETURN_IF_FAILED(run_job(&call->job, &call->exec));
    if (call->args.status_out && call->exec.memory == LANESORT_MEMORY_HOST) {
        *call->args.status_out = LANESORT_OK;
    }
    return LANESORT_OK;
}

static lanesort_status measure(const sort_call *call, size_t *size_out) {
    const size_t limit = call->exec.gpu_memory_limit;
    size_t size = 0;
    if (has_work(&call->job))
        RETURN_IF_FAILED(operation_workspace_size(&SORT, &call->job, &call->exec, &size));
    *size_out = is_staged(&call->exec) && limit && limit < size ? limit : size;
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
    if (!size_out) return REFUSE("size_out is NULL");
    sort_call call;
    lanesort_status status = sort_call_read(&call, args, exec);
    if (status == LANESORT_OK) status = measure(&call, size_out);
    sort_call_release(&call);
    return status;
}
