#include "gpu/runtime/staging.h"
#include "gpu/top_k/top_k.h"

lanesort_status staged_top_k(const top_k_job *job, gpu_queue *queue, arena *workspace) {
    staging copies = {.queue = queue, .workspace = workspace};
    top_k_job staged = *job;
    staged.in.stride = job->in.length * job->in.inner;
    staged.out.stride = job->out.length * job->out.inner;
    staged.keys = stage_input(&copies, job->keys, job->in, job->order.width);
    staged.lengths = stage_input(&copies, job->lengths, top_k_lengths_shape(job), job->length_width);
    staged.keys_out = stage_output(&copies, job->keys_out, job->out, job->order.width);
    staged.indices_out = stage_output(&copies, job->indices_out, job->out, job->index_width);
    if (copies.status == LANESORT_OK) copies.status = device_top_k(&staged, queue, workspace);
    return_output(&copies, job->keys_out, staged.keys_out, job->out, job->order.width);
    return_output(&copies, job->indices_out, staged.indices_out, job->out, job->index_width);
    return copies.status;
}
