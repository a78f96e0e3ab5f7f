// lanesort_top_k and its workspace query: check the call, then hand it to a back end.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/exec.h"
#include "api/operation.h"
#include "api/overlaps.h"
#include "api/sized_struct.h"
#include "core/types.h"
#include "cpu/cpu.h"
#include "gpu/top_k/top_k.h"

typedef struct top_k_call {
    lanesort_top_k_args args;
    lanesort_exec exec;
    top_k_job job;
} top_k_call;

static lanesort_status read_layout(top_k_job *job, const lanesort_top_k_args *args) {
    const lanesort_layout layout = args->layout;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(
        read_shape(&job->in, layout, LANESORT_LAYOUT_AXIS, args->rows, args->length, args->inner, width));
    if (args->k > args->length) {
        return REFUSE("k is %" PRIu64 ", more than length, %" PRIu64, args->k, args->length);
    }
    job->out = (array_shape){job->in.rows, args->k, job->in.inner, capped_product(args->k, job->in.inner)};
    RETURN_IF_FAILED(read_row_stride(&job->in, layout, args->row_stride, width, "row_stride"));
    return read_row_stride(&job->out, layout, args->out_row_stride, width, "out_row_stride");
}

static lanesort_status read_arrays(top_k_job *job, const lanesort_top_k_args *args) {
    RETURN_IF_FAILED(check_input(args->keys, job->in, job->order.width, "keys"));
    RETURN_IF_FAILED(check_output(args->keys_out, job->out, job->order.width, "keys_out"));
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    if (args->indices_out) RETURN_IF_FAILED(check_index_range(job->index_width, args->length));
    RETURN_IF_FAILED(check_output(args->indices_out, job->out, job->index_width, "indices_out"));
    RETURN_IF_FAILED(read_integer_type(&job->length_width, args->length_type, "length_type"));
    if (args->lengths) {
        RETURN_IF_FAILED(check_input(args->lengths, top_k_lengths_shape(job), job->length_width, "lengths"));
    }
    return check_alignment(args->status_out, sizeof *args->status_out, "status_out");
}

// Makes the checks that hold for stand-in pointers too.
static lanesort_status read_call(top_k_call *call, const lanesort_top_k_args *given_args,
                                 const lanesort_exec *given_exec) {
    const lanesort_top_k_args *args = &call->args;
    RETURN_IF_FAILED(read_sized_struct(&call->args, sizeof call->args,
                                       SIZE_THROUGH(lanesort_top_k_args, status_out), given_args, "args"));
    RETURN_IF_FAILED(read_exec(&call->exec, given_exec));
    RETURN_IF_FAILED(check_key_type(args->key_type, "key_type"));
    call->job = (top_k_job){
        .order = key_order_for(args->key_type, !args->smallest, args->nan_largest),
        .keys = args->keys,
        .keys_out = args->keys_out,
        .indices_out = args->indices_out,
        .lengths = args->lengths,
        .status_out = call->exec.memory == LANESORT_MEMORY_DEVICE ? args->status_out : NULL,
        .asserts = args->lengths && gpu_asserts(&call->exec, args->status_out),
    };
    RETURN_IF_FAILED(read_layout(&call->job, args));
    return read_arrays(&call->job, args);
}

static lanesort_status check_host_lengths(const top_k_job *job) {
    const uint64_t lanes = element_count(top_k_lengths_shape(job));
    for (uint64_t i = 0; i < lanes; i++) {
        const int64_t length = integer_at(job->lengths, job->length_width, i);
        if (length >= 0 && (uint64_t)length <= job->in.length) continue;
        return REFUSE("lengths[%" PRIu64 "] is %" PRId64 ", outside [0, length] for length %" PRIu64, i,
                      length, job->in.length);
    }
    return LANESORT_OK;
}

static lanesort_status check_real_arrays(const top_k_call *call) {
    const top_k_job *job = &call->job;
    const call_array arrays[] = {
        array_of("keys", ARRAY_READ, job->keys, job->in, job->order.width),
        array_of("lengths", ARRAY_READ, job->lengths, top_k_lengths_shape(job), job->length_width),
        array_of("keys_out", ARRAY_WRITTEN, job->keys_out, job->out, job->order.width),
        array_of("indices_out", ARRAY_WRITTEN, job->indices_out, job->out, job->index_width),
        array_of("status_out", ARRAY_WRITTEN, call->args.status_out, flat_shape(1), sizeof(uint32_t)),
    };
    RETURN_IF_FAILED(check_overlaps(arrays, sizeof arrays / sizeof *arrays, &call->exec));
    return job->lengths && call->exec.memory == LANESORT_MEMORY_HOST ? check_host_lengths(job) : LANESORT_OK;
}

// A status in device memory is work too, since only the GPU can write it.
static bool has_work(const top_k_job *job) {
    return job->status_out || job->asserts || top_k_has_outputs(job);
}

static lanesort_status on_cpu(const void *job, const lanesort_exec *exec, arena *workspace) {
    return cpu_top_k(job, exec, workspace);
}

static lanesort_status on_device_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return device_top_k(job, queue, workspace);
}

static lanesort_status on_host_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return staged_top_k(job, queue, workspace);
}

static const operation TOP_K = {on_cpu, on_device_arrays, on_host_arrays};

lanesort_status lanesort_top_k(const lanesort_top_k_args *args, const lanesort_exec *exec) {
    top_k_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_real_arrays(&call));
    if (has_work(&call.job)) RETURN_IF_FAILED(operation_run(&TOP_K, &call.job, &call.exec));
    if (call.args.status_out && call.exec.memory == LANESORT_MEMORY_HOST) *call.args.status_out = LANESORT_OK;
    return LANESORT_OK;
}

lanesort_status lanesort_top_k_workspace_size(const lanesort_top_k_args *args, const lanesort_exec *exec,
                                              size_t *size_out) {
    if (!size_out) return REFUSE("size_out is NULL");
    top_k_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    if (has_work(&call.job)) return operation_workspace_size(&TOP_K, &call.job, &call.exec, size_out);
    *size_out = 0;
    return LANESORT_OK;
}
