#include "api/call.h"

#include <stdlib.h>
#include <string.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/exec.h"
#include "chunks/chunks.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

lanesort_status call_begin(api_call *call, operation kind, const lanesort_exec *exec) {
    call->job = (any_job){.operation = kind, .arrays = call->inline_arrays};
    call->host_status = call->allocated = NULL;
    call->found = LANESORT_OK;
    return read_exec(&call->exec, exec);
}

void *call_reserve(api_call *call, size_t arrays, size_t size) {
    job_array *table = malloc(arrays * sizeof *table + size);
    if (!table) return NULL;
    memcpy(table, call->job.arrays, call->job.array_count * sizeof *table);
    call->job.arrays = call->allocated = table;
    return table + arrays;
}

void call_release(api_call *call) { free(call->allocated); }

lanesort_status call_add(api_call *call, job_array array) {
    memcpy(&array.start, array.pointer, sizeof array.start);
    if (array.start) call->job.arrays[call->job.array_count++] = array;
    return check_array(&array);
}

lanesort_status call_add_status(api_call *call, uint32_t *status_out, uint32_t **job_status,
                                bool may_be_bad) {
    const bool on_host = call->exec.memory == LANESORT_MEMORY_HOST;
    uint32_t **pointer = on_host ? &call->host_status : job_status;
    *pointer = status_out;
    if (may_be_bad && !on_host && !status_out && !call->exec.unchecked)
        call->job.asserted_status = job_status;
    job_array array = array_of("status_out", ARRAY_WRITTEN, pointer, flat_shape(1), sizeof *status_out);
    array.stays_on_host = on_host;
    return call_add(call, array);
}

// ---- The CPU ----

static lanesort_status cpu_job(const api_call *call, arena *workspace) {
    const any_job *job = &call->job;
    switch (job->operation) {
    case OPERATION_SORT:
        return cpu_sort(&job->sort, &call->exec, workspace);
    case OPERATION_LEXSORT:
        return cpu_lexsort(&job->lexsort, &call->exec, workspace);
    case OPERATION_UNIQUE:
        return cpu_unique(&job->unique, &call->exec, workspace);
    case OPERATION_TOP_K:
        return cpu_top_k(&job->top_k, &call->exec, workspace);
    case OPERATION_KTH:
        return cpu_kth(&job->kth, &call->exec, workspace);
    case OPERATION_FILTER:
        return cpu_filter(&job->filter, &call->exec, workspace);
    }
    __builtin_unreachable();
}

static size_t cpu_workspace_size(const api_call *call) {
    arena counter = arena_for_counting();
    (void)cpu_job(call, &counter);
    return arena_size(&counter);
}

static lanesort_status run_on_cpu(const api_call *call) {
    const size_t size = cpu_workspace_size(call);
    void *given = NULL, *allocated = NULL;
    RETURN_IF_FAILED(find_callers_workspace(&call->exec, size, &given));
    if (size && !given) {
        allocated = cpu_allocate_workspace(size);
        if (!allocated) return fail(LANESORT_OUT_OF_MEMORY, "no memory for a workspace of %zu bytes", size);
    }
    arena workspace = arena_over(allocated ? allocated : given);
    const lanesort_status status = cpu_job(call, &workspace);
    arena_close(&workspace);
    free(allocated);
    return status;
}

// ---- The GPU ----

// A sort of host arrays need not fit the device.
static bool may_go_in_chunks(const api_call *call) {
    return call->job.operation == OPERATION_SORT && call->exec.memory == LANESORT_MEMORY_HOST;
}

static size_t within_limit(const lanesort_exec *exec, size_t size) {
    return exec->gpu_memory_limit && exec->gpu_memory_limit < size ? exec->gpu_memory_limit : size;
}

static lanesort_status run_on_gpu(api_call *call) {
    lanesort_exec *exec = &call->exec;
    if (!may_go_in_chunks(call)) return gpu_run(&call->job, exec);
    size_t whole = 0, budget = 0;
    RETURN_IF_FAILED(gpu_workspace_size(&call->job, exec, &whole));
    if (exec->allocate && !exec->workspace) {
        exec->workspace_size = within_limit(exec, whole);
        RETURN_IF_FAILED(find_callers_workspace(exec, exec->workspace_size, &exec->workspace));
    }
    RETURN_IF_FAILED(find_chunks_budget(exec, whole, &budget));
    if (budget) return sort_in_chunks(&call->job.sort, exec, budget, false);
    const lanesort_status status = gpu_run(&call->job, exec);
    const bool had_less_room = status == LANESORT_OUT_OF_MEMORY && !exec->workspace;
    return had_less_room ? sort_in_chunks(&call->job.sort, exec, whole, true) : status;
}

// ---- Either ----

static bool works_in_place(const any_job *job) {
    for (size_t i = 1; i < job->array_count; i++) {
        const job_array *array = &job->arrays[i];
        if (array->use == ARRAY_WRITTEN_OR_IN_PLACE && array->start == array[-1].start) return true;
    }
    return false;
}

lanesort_status call_run(api_call *call) {
    // A call in place is never interrupted: halfway through, some of its elements exist only in the
    // workspace.
    if (call->exec.interrupted && works_in_place(&call->job)) call->exec.interrupted = NULL;
    if (call->has_work)
        RETURN_IF_FAILED(call->exec.backend == LANESORT_BACKEND_CPU ? run_on_cpu(call) : run_on_gpu(call));
    if (call->host_status) *call->host_status = call->found;
    return LANESORT_OK;
}

lanesort_status call_workspace_size(api_call *call, size_t *size_out) {
    if (!size_out) return REFUSE("size_out is NULL");
    if (!call->has_work || call->exec.backend == LANESORT_BACKEND_CPU) {
        *size_out = call->has_work ? cpu_workspace_size(call) : 0;
        return LANESORT_OK;
    }
    RETURN_IF_FAILED(gpu_workspace_size(&call->job, &call->exec, size_out));
    if (may_go_in_chunks(call)) *size_out = within_limit(&call->exec, *size_out);
    return LANESORT_OK;
}
