// lanesort_top_k and its workspace query.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/sized_struct.h"
#include "core/element.h"
#include "core/types.h"

static lanesort_status read_segments(top_k_job *job, const lanesort_top_k_args *args) {
    RETURN_IF_FAILED(
        check_unused(args->lengths || args->length_type, "lengths or length_type", args->layout));
    if (args->length > INT32_MAX) {
        return REFUSE("length is %" PRIu64 ", but segments take fewer than 2^31 keys", args->length);
    }
    job->out.rows = args->segments;
    return read_offsets(&job->length_width, args->offset_type, args->segments, args->offsets);
}

static lanesort_status read_lengths(top_k_job *job, const lanesort_top_k_args *args) {
    RETURN_IF_FAILED(check_unused(args->offset_type, "offset_type", args->layout));
    RETURN_IF_FAILED(check_unused(args->segments, "segments", args->layout));
    RETURN_IF_FAILED(check_unused(args->offsets, "offsets", args->layout));
    if (args->k > args->length && !args->lengths && job->in.rows && job->in.inner) {
        return REFUSE("k is %" PRIu64 ", more than length, %" PRIu64 ", and there are no lengths", args->k,
                      args->length);
    }
    return read_integer_type(&job->length_width, args->length_type, "length_type");
}

static lanesort_status read_layout(top_k_job *job, const lanesort_top_k_args *args) {
    const lanesort_layout layout = args->layout;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(
        read_shape(&job->in, layout, LANESORT_LAYOUT_SEGMENTS, args->rows, args->length, args->inner, width));
    job->out = (array_shape){job->in.rows, args->k, job->in.inner, capped_product(args->k, job->in.inner)};
    RETURN_IF_FAILED(layout == LANESORT_LAYOUT_SEGMENTS ? read_segments(job, args) : read_lengths(job, args));
    if (!array_fits(job->out, width))
        return REFUSE("k is %" PRIu64 ", which makes outputs of over 2^56 bytes", args->k);
    RETURN_IF_FAILED(read_row_stride(&job->in, layout, args->row_stride, width, "row_stride"));
    return read_row_stride(&job->out, layout, args->out_row_stride, width, "out_row_stride");
}

static lanesort_status read_arrays(api_call *call, const lanesort_top_k_args *args) {
    top_k_job *job = &call->job.top_k;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    if (args->indices_out) RETURN_IF_FAILED(check_index_range(job->index_width, args->length));

    RETURN_IF_FAILED(
        call_add(call, rows_of("keys", ARRAY_READ, &job->keys, job->in, width, &job->in.stride)));
    if (args->lengths)
        RETURN_IF_FAILED(call_add(call, array_of("lengths", ARRAY_READ, &job->lengths,
                                                 top_k_lengths_shape(job), job->length_width)));
    if (args->offsets)
        RETURN_IF_FAILED(call_add(call, array_of("offsets", ARRAY_READ, &job->offsets,
                                                 flat_shape(args->segments + 1), job->length_width)));
    RETURN_IF_FAILED(call_add(
        call, rows_of("keys_out", ARRAY_WRITTEN, &job->keys_out, job->out, width, &job->out.stride)));
    RETURN_IF_FAILED(call_add(call, rows_of("indices_out", ARRAY_WRITTEN, &job->indices_out, job->out,
                                            job->index_width, &job->out.stride)));
    return call_add_status(call, args->status_out, &job->status_out, args->lengths || args->offsets);
}

static lanesort_status read_call(api_call *call, const lanesort_top_k_args *given,
                                 const lanesort_exec *exec) {
    lanesort_top_k_args args;
    top_k_job *job = &call->job.top_k;
    RETURN_IF_FAILED(call_begin(call, OPERATION_TOP_K, exec));
    RETURN_IF_FAILED(
        read_sized_struct(&args, sizeof args, SIZE_THROUGH(lanesort_top_k_args, status_out), given, "args"));
    RETURN_IF_FAILED(check_key_type(args.key_type, "key_type"));
    *job = (top_k_job){
        .order = key_order_for(args.key_type, !args.smallest, args.nan_largest),
        .keys = args.keys,
        .keys_out = args.keys_out,
        .indices_out = args.indices_out,
        .lengths = args.lengths,
        .offsets = args.offsets,
        .unsorted = args.unsorted,
    };
    if (args.fill) job->fill = element_load(args.fill, 0, job->order.width);
    RETURN_IF_FAILED(read_layout(job, &args));
    RETURN_IF_FAILED(read_arrays(call, &args));
    // A check of lengths in device memory is work too, since only the GPU can make it.
    call->has_work = job->status_out || call->job.asserted_status || top_k_has_outputs(job);
    return LANESORT_OK;
}

static lanesort_status check_host_lengths(const top_k_job *job) {
    const uint64_t sequences = element_count(top_k_lengths_shape(job));
    for (uint64_t i = 0; i < sequences; i++) {
        const int64_t length = integer_at(job->lengths, job->length_width, i);
        if (length >= 0 && (uint64_t)length <= job->in.length) continue;
        return REFUSE("lengths[%" PRIu64 "] is %" PRId64 ", outside [0, length] for length %" PRIu64, i,
                      length, job->in.length);
    }
    return LANESORT_OK;
}

lanesort_status lanesort_top_k(const lanesort_top_k_args *args, const lanesort_exec *exec) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_overlaps(&call.job, &call.exec));
    const top_k_job *job = &call.job.top_k;
    const bool on_host = call.exec.memory == LANESORT_MEMORY_HOST;
    if (on_host && job->lengths) RETURN_IF_FAILED(check_host_lengths(job));
    if (on_host && job->offsets)
        RETURN_IF_FAILED(check_host_offsets(job->offsets, job->length_width, job->out.rows, job->in.length));
    return call_run(&call);
}

lanesort_status lanesort_top_k_workspace_size(const lanesort_top_k_args *args, const lanesort_exec *exec,
                                              size_t *size_out) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    return call_workspace_size(&call, size_out);
}
