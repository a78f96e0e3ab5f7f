#include "gpu/runtime/staging.h"

#include <string.h>

#include "core/error.h"

static uint64_t dense_stride(const job_array *array) { return array->shape.length * array->shape.inner; }

static void point_job_at(const job_array *array, const void *start, uint64_t stride) {
    memcpy(array->pointer, &start, sizeof start);
    if (array->shape.stride != dense_stride(array))
        *array->stride = stride * (array->stride_in_bytes ? array->width : 1);
}

static gpu_transfer dense_transfer(const job_array *array) {
    const size_t size = dense_stride(array) * array->width;
    return (gpu_transfer){
        .size = size, .rows = array->shape.rows, .source_stride = size, .target_stride = size};
}

lanesort_status stage_arrays(any_job *job, gpu_queue *queue, arena *workspace) {
    void *twin = NULL;
    for (const job_array *array = job->arrays; array < job->arrays + job->array_count; array++) {
        if (array->stays_on_host) continue;
        const size_t size = element_count(array->shape) * array->width;
        // At least a byte, so that the twin of an empty array is not NULL either.
        if (array->use != ARRAY_WRITTEN_OR_IN_PLACE || !size) twin = arena_take(workspace, size ? size : 1);
        point_job_at(array, twin, dense_stride(array));
        if (array->use != ARRAY_READ || !size || workspace->counting) continue;

        gpu_transfer transfer = dense_transfer(array);
        transfer.source = array->start;
        transfer.source_stride = array->shape.stride * array->width;
        transfer.target = twin;
        RETURN_IF_FAILED(driver_upload(queue, &transfer));
    }
    return LANESORT_OK;
}

lanesort_status return_outputs(const any_job *job, gpu_queue *queue) {
    for (const job_array *array = job->arrays; array < job->arrays + job->array_count; array++) {
        if (array->use == ARRAY_READ || array->stays_on_host || !has_elements(array->shape)) continue;
        gpu_transfer transfer = dense_transfer(array);
        memcpy(&transfer.source, array->pointer, sizeof transfer.source);
        memcpy(&transfer.target, &array->start, sizeof transfer.target);
        transfer.target_stride = array->shape.stride * array->width;
        RETURN_IF_FAILED(driver_download(queue, &transfer));
    }
    return LANESORT_OK;
}

void unstage_arrays(any_job *job) {
    for (size_t i = 0; i < job->array_count; i++)
        point_job_at(&job->arrays[i], job->arrays[i].start, job->arrays[i].shape.stride);
}
