#include <stdlib.h>

#include "core/error.h"
#include "gpu/runtime/staging.h"
#include "gpu/sort/sort.h"

// The same job on dense arrays in the workspace. It sorts in place, so each array is there only once.
static sort_job stage(staging *copies, const sort_job *job, sort_payload *payloads) {
    const array_shape shape = sort_input_shape(job);
    void *keys = stage_input(copies, job->keys, shape, job->order.width);

    sort_job staged = *job;
    staged.in_stride = staged.out_stride = job->length * job->inner;
    staged.keys = keys;
    if (job->keys_out) staged.keys_out = keys;
    staged.indices_out = stage_output(copies, job->indices_out, shape, job->index_width);
    staged.offsets = stage_input(copies, job->offsets, flat_shape(job->segments + 1), job->offset_width);
    for (size_t i = 0; i < job->payload_count; i++) {
        const size_t width = job->payloads[i].width;
        void *array = stage_input(copies, job->payloads[i].in, shape, width);
        payloads[i] = (sort_payload){.in = array, .out = array, .width = width};
    }
    staged.payloads = payloads;
    return staged;
}

static void return_outputs(staging *copies, const sort_job *job, const sort_job *staged) {
    const array_shape shape = sort_output_shape(job);
    return_output(copies, job->keys_out, staged->keys_out, shape, job->order.width);
    return_output(copies, job->indices_out, staged->indices_out, shape, job->index_width);
    for (size_t i = 0; i < job->payload_count; i++) {
        return_output(copies, job->payloads[i].out, staged->payloads[i].out, shape, job->payloads[i].width);
    }
}

lanesort_status staged_sort(const sort_job *job, gpu_queue *queue, arena *workspace) {
    sort_payload *payloads = calloc(job->payload_count + 1, sizeof *payloads);  // never a size of 0
    if (!payloads) return fail(LANESORT_OUT_OF_MEMORY, "no memory for payload_count %zu", job->payload_count);
    staging copies = {.queue = queue, .workspace = workspace};
    const sort_job staged = stage(&copies, job, payloads);
    if (copies.status == LANESORT_OK) copies.status = device_sort(&staged, queue, workspace);
    return_outputs(&copies, job, &staged);
    free(payloads);
    return copies.status;
}
