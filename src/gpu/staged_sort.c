#include "gpu/staged_sort.h"

#include <stdlib.h>

#include "error.h"
#include "gpu/device_sort.h"

static size_t offsets_size(const sort_job *job) { return (job->segments + 1) * job->offset_width; }

// The same job on dense arrays in the workspace. It sorts in place, so each array is there only once.
static sort_job stage(const sort_job *job, sort_payload *payloads, arena *workspace) {
    const uint64_t row = job->length * job->inner;
    const uint64_t elements = job->rows * row;
    void *keys = arena_take(workspace, elements * job->order.width);

    sort_job staged = *job;
    staged.in_stride = staged.out_stride = row;
    staged.keys = keys;
    if (job->keys_out) staged.keys_out = keys;
    if (job->indices_out) staged.indices_out = arena_take(workspace, elements * job->index_width);
    if (job->offsets) staged.offsets = arena_take(workspace, offsets_size(job));
    for (size_t i = 0; i < job->payload_count; i++) {
        const size_t width = job->payloads[i].width;
        void *array = arena_take(workspace, elements * width);
        payloads[i] = (sort_payload){.in = array, .out = array, .width = width};
    }
    staged.payloads = payloads;
    return staged;
}

static gpu_transfer rows_between(const sort_job *from, const void *source, uint64_t source_stride,
                                 void *target, uint64_t target_stride, size_t width) {
    return (gpu_transfer){.source = source,
                          .target = target,
                          .size = from->length * from->inner * width,
                          .rows = from->rows,
                          .source_stride = source_stride * width,
                          .target_stride = target_stride * width};
}

static lanesort_status upload(gpu_queue *queue, const sort_job *job, const void *host, const void *device,
                              size_t width) {
    const gpu_transfer transfer =
        rows_between(job, host, job->in_stride, (void *)device, job->length * job->inner, width);
    return driver_upload(queue, &transfer);
}

static lanesort_status download(gpu_queue *queue, const sort_job *job, void *host, const void *device,
                                size_t width) {
    if (!host) return LANESORT_OK;
    const gpu_transfer transfer =
        rows_between(job, device, job->length * job->inner, host, job->out_stride, width);
    return driver_download(queue, &transfer);
}

static lanesort_status upload_inputs(gpu_queue *queue, const sort_job *job, const sort_job *staged) {
    RETURN_IF_FAILED(upload(queue, job, job->keys, staged->keys, job->order.width));
    for (size_t i = 0; i < job->payload_count; i++) {
        const sort_payload *payload = &job->payloads[i];
        RETURN_IF_FAILED(upload(queue, job, payload->in, staged->payloads[i].in, payload->width));
    }
    if (job->segments == 0) return LANESORT_OK;
    const size_t size = offsets_size(job);
    const gpu_transfer offsets = {.source = job->offsets,
                                  .target = (void *)staged->offsets,
                                  .size = size,
                                  .rows = 1,
                                  .source_stride = size,
                                  .target_stride = size};
    return driver_upload(queue, &offsets);
}

static lanesort_status download_outputs(gpu_queue *queue, const sort_job *job, const sort_job *staged) {
    RETURN_IF_FAILED(download(queue, job, job->keys_out, staged->keys_out, job->order.width));
    RETURN_IF_FAILED(download(queue, job, job->indices_out, staged->indices_out, job->index_width));
    for (size_t i = 0; i < job->payload_count; i++) {
        const sort_payload *payload = &job->payloads[i];
        RETURN_IF_FAILED(download(queue, job, payload->out, staged->payloads[i].out, payload->width));
    }
    return LANESORT_OK;
}

static lanesort_status run(const sort_job *job, sort_payload *payloads, gpu_queue *queue, arena *workspace) {
    const sort_job staged = stage(job, payloads, workspace);
    if (workspace->counting) return device_sort(&staged, queue, workspace);
    RETURN_IF_FAILED(upload_inputs(queue, job, &staged));
    RETURN_IF_FAILED(device_sort(&staged, queue, workspace));
    return download_outputs(queue, job, &staged);
}

lanesort_status staged_sort(const sort_job *job, gpu_queue *queue, arena *workspace) {
    sort_payload *payloads = calloc(job->payload_count + 1, sizeof *payloads);  // never a size of 0
    if (!payloads) return fail(LANESORT_OUT_OF_MEMORY, "no memory for payload_count %zu", job->payload_count);
    const lanesort_status status = run(job, payloads, queue, workspace);
    free(payloads);
    return status;
}
