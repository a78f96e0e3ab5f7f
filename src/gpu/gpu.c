#include "gpu/gpu.h"

#include "all_params.h"
#include "core/error.h"
#include "gpu/filter/filter.h"
#include "gpu/kth/kth.h"
#include "gpu/lexsort/lexsort.h"
#include "gpu/runtime/plan.h"
#include "gpu/runtime/staging.h"
#include "gpu/runtime/step_list.h"
#include "gpu/sort/sort.h"
#include "gpu/top_k/top_k.h"
#include "gpu/unique/unique.h"

#define PARAMS_SIZE(name, params, file) sizeof(params),
static const uint16_t PARAMS_SIZES[KERNEL_COUNT] = {LANESORT_KERNELS(PARAMS_SIZE)};

static lanesort_status enqueue_kernels(const any_job *job, gpu_queue *queue, arena *workspace) {
    switch (job->operation) {
    case OPERATION_SORT:
        return device_sort(&job->sort, queue, workspace);
    case OPERATION_LEXSORT:
        return device_lexsort(&job->lexsort, queue, workspace);
    case OPERATION_UNIQUE:
        return device_unique(&job->unique, queue, workspace);
    case OPERATION_TOP_K:
        return device_top_k(&job->top_k, queue, workspace);
    case OPERATION_KTH:
        return device_kth(&job->kth, queue, workspace);
    case OPERATION_FILTER:
        return device_filter(&job->filter, queue, workspace);
    }
    __builtin_unreachable();
}

// The operation reports to a status in the workspace, as it would to the caller's, and one more kernel reads
// that.
static lanesort_status enqueue_with_assertion(any_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    *job->asserted_status = PLAN_TAKE(&plan, uint32_t, 1);
    const assertion_params params = {*job->asserted_status, job->operation};
    plan.status = enqueue_kernels(job, queue, workspace);
    plan.chained = true;  // an operation that checks anything ends with a kernel
    plan_launch_each(&plan, KERNEL_assert_status, (block_shape){WARP_THREADS, 0}, 1, &params);
    *job->asserted_status = NULL;
    return plan.status;
}

// One run of the plan. With a counting arena, or while the queue holds its work, this enqueues nothing.
static lanesort_status enqueue(any_job *job, const lanesort_exec *exec, gpu_queue *queue, arena *workspace) {
    if (job->asserted_status) return enqueue_with_assertion(job, queue, workspace);
    if (exec->memory == LANESORT_MEMORY_DEVICE) return enqueue_kernels(job, queue, workspace);
    lanesort_status status = stage_arrays(job, queue, workspace);
    if (status == LANESORT_OK) status = enqueue_kernels(job, queue, workspace);
    if (status == LANESORT_OK && !workspace->counting) status = return_outputs(job, queue);
    unstage_arrays(job);
    return status;
}

// With peer access, the wrong GPU would do the work, in no order with the streams of the arrays' own. The
// first array is enough to catch a forgotten `gpu`.
static lanesort_status check_device(const any_job *job, const lanesort_exec *exec, gpu_queue *queue) {
    if (exec->memory != LANESORT_MEMORY_DEVICE || !job->array_count) return LANESORT_OK;
    const int32_t owner = driver_other_owner(queue, job->arrays->start);
    if (owner < 0) return LANESORT_OK;
    return fail(LANESORT_INVALID_ARGUMENT, "gpu is %d, but the memory of %s belongs to GPU %d", exec->gpu,
                job->arrays->name, owner);
}

static lanesort_status run_again(any_job *job, const lanesort_exec *exec, gpu_queue *queue, void *given,
                                 size_t size) {
    void *allocated = NULL;
    if (size && !given) RETURN_IF_FAILED(driver_allocate(queue, size, &allocated));
    arena workspace = arena_over(allocated ? allocated : given);
    lanesort_status status = enqueue(job, exec, queue, &workspace);
    arena_close(&workspace);
    if (allocated) status = first_failure(status, driver_free(queue, allocated));
    // Even after a failure: no copy may still be using the caller's host arrays when the call returns.
    if (exec->memory == LANESORT_MEMORY_HOST) status = first_failure(status, driver_wait(queue));
    return status;
}

// One run of the plan finds the workspace's size, loads the kernels and lists the steps, so that every
// failure comes before any write. The steps hold addresses in the workspace, so they serve as they are only
// if that was given or is not needed.
static lanesort_status run(any_job *job, const lanesort_exec *exec, gpu_queue *queue) {
    RETURN_IF_FAILED(check_device(job, exec, queue));
    const bool on_device = exec->memory == LANESORT_MEMORY_DEVICE;
    // The sanitizer's red zones move as a plan reuses memory, so each launch must run when it is planned.
    const bool has_addresses = on_device && exec->workspace && !ADDRESS_SANITIZER;
    arena workspace = has_addresses ? arena_over(exec->workspace) : arena_for_counting();
    step_list steps;
    step_list_begin(&steps, PARAMS_SIZES);
    queue->held = on_device ? &steps : NULL;
    const lanesort_status status = enqueue(job, exec, queue, &workspace);
    queue->held = NULL;
    if (status != LANESORT_OK) return status;

    const size_t size = arena_size(&workspace);
    if (exec->gpu_memory_limit && size > exec->gpu_memory_limit) {
        return fail(LANESORT_OUT_OF_MEMORY, "gpu_memory_limit is %zu, but this call needs %zu bytes",
                    exec->gpu_memory_limit, size);
    }
    void *given = NULL;
    RETURN_IF_FAILED(find_callers_workspace(exec, size, &given));
    if (on_device && steps.is_whole && (has_addresses || !size)) return step_list_enqueue(&steps, queue);
    return run_again(job, exec, queue, given, size);
}

lanesort_status gpu_run(any_job *job, const lanesort_exec *exec) {
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    const lanesort_status status = run(job, exec, &queue);
    driver_close(&queue);
    return status;
}

lanesort_status gpu_workspace_size(any_job *job, const lanesort_exec *exec, size_t *size_out) {
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    arena counter = arena_for_counting();
    const lanesort_status status = enqueue(job, exec, &queue, &counter);
    driver_close(&queue);
    if (status == LANESORT_OK) *size_out = arena_size(&counter);
    return status;
}
