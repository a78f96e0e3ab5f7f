#include "api/sort_call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/arguments.h"
#include "api/exec.h"
#include "api/region.h"
#include "api/sized_struct.h"
#include "core/types.h"

static const char *first_segments_field_set(const lanesort_sort_args *args) {
    if (args->offset_type) return "offset_type";
    if (args->segments) return "segments";
    if (args->offsets) return "offsets";
    return args->status_out ? "status_out" : NULL;
}

static lanesort_status read_layout(sort_job *job, const lanesort_sort_args *args) {
    const lanesort_layout layout = args->layout;
    const uint32_t width = job->order.width;
    array_shape in;
    RETURN_IF_FAILED(
        read_shape(&in, layout, LANESORT_LAYOUT_SEGMENTS, args->rows, args->length, args->inner, width));
    array_shape out = in;
    RETURN_IF_FAILED(read_row_stride(&in, layout, args->row_stride, width, "row_stride"));
    RETURN_IF_FAILED(read_row_stride(&out, layout, args->out_row_stride, width, "out_row_stride"));
    job->rows = in.rows;
    job->length = in.length;
    job->inner = in.inner;
    job->in_stride = in.stride;
    job->out_stride = out.stride;

    const char *field = first_segments_field_set(args);
    return check_unused(field && layout != LANESORT_LAYOUT_SEGMENTS, field, layout);
}

static lanesort_status read_keys(sort_job *job, const lanesort_sort_args *args) {
    RETURN_IF_FAILED(check_input(args->keys, sort_input_shape(job), job->order.width, "keys"));
    RETURN_IF_FAILED(check_output(args->keys_out, sort_output_shape(job), job->order.width, "keys_out"));
    if (args->keys_out && args->keys_out == args->keys && job->in_stride != job->out_stride) {
        return REFUSE("keys_out is keys, but out_row_stride differs from row_stride");
    }
    job->keys = args->keys;
    job->keys_out = args->keys_out;
    return LANESORT_OK;
}

static lanesort_status read_indices(sort_job *job, const lanesort_sort_args *args) {
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    if (!args->indices_out) return LANESORT_OK;
    RETURN_IF_FAILED(check_index_range(job->index_width, job->length));
    job->indices_out = args->indices_out;
    return check_output(args->indices_out, sort_output_shape(job), job->index_width, "indices_out");
}

// The caller's array is stepped by the caller's struct size, which may not be ours.
static lanesort_status read_payload(lanesort_payload *payload, const lanesort_sort_args *args, size_t i) {
    const size_t step = args->payloads->struct_size;
    const char *given = (const char *)args->payloads + i * step;
    size_t size = 0;
    memcpy(&size, given, sizeof size);
    if (size != step) return REFUSE("payloads[%zu].struct_size is %zu, but the first is %zu", i, size, step);
    return read_sized_struct(payload, sizeof *payload, SIZE_THROUGH(lanesort_payload, element_size), given,
                             "payloads");
}

lanesort_payload sort_call_given_payload(const sort_call *call, size_t i) {
    lanesort_payload payload = {0};
    (void)read_payload(&payload, &call->args, i);
    return payload;
}

static lanesort_status check_payload(const sort_job *job, const lanesort_payload *payload, size_t i) {
    if (payload->element_size == 0) return REFUSE("payloads[%zu].element_size is 0", i);
    if (!payload->in && has_elements(sort_input_shape(job))) return REFUSE("payloads[%zu].in is NULL", i);
    if (!array_fits(sort_input_shape(job), payload->element_size) ||
        !array_fits(sort_output_shape(job), payload->element_size)) {
        return REFUSE("payloads[%zu].element_size is %zu, which makes an array of over 2^56 bytes", i,
                      payload->element_size);
    }
    if (payload->out == payload->in && job->in_stride != job->out_stride) {
        return REFUSE("payloads[%zu].out is its input, but out_row_stride differs from row_stride", i);
    }
    return LANESORT_OK;
}

static lanesort_status read_payloads(sort_call *call) {
    sort_job *job = &call->job;
    const size_t count = call->args.payload_count;
    if (count && !call->args.payloads) return REFUSE("payloads is NULL, but payload_count is %zu", count);
    if (capped_product(count, sizeof(lanesort_payload)) > LARGEST_REGION) {
        return REFUSE("payload_count is %zu, which is over 2^56 bytes of structs", count);
    }
    if (count > INLINE_PAYLOADS) {
        call->payloads = malloc(count * sizeof *call->payloads);
        if (!call->payloads) return fail(LANESORT_OUT_OF_MEMORY, "no memory for payload_count %zu", count);
    }
    job->payloads = call->payloads;

    for (size_t i = 0; i < count; i++) {
        lanesort_payload payload = {0};
        RETURN_IF_FAILED(read_payload(&payload, &call->args, i));
        if (!payload.out) continue;
        RETURN_IF_FAILED(check_payload(job, &payload, i));
        call->payloads[job->payload_count++] =
            (sort_payload){.in = payload.in, .out = payload.out, .width = payload.element_size};
    }
    return LANESORT_OK;
}

static lanesort_status read_segments(sort_job *job, const lanesort_sort_args *args,
                                     const lanesort_exec *exec) {
    // Marks a job as "segments, none", which back ends never read through.
    static const int64_t no_offsets = 0;

    if (args->layout != LANESORT_LAYOUT_SEGMENTS) return LANESORT_OK;
    RETURN_IF_FAILED(read_integer_type(&job->offset_width, args->offset_type, "offset_type"));
    if (args->segments >= LARGEST_REGION / job->offset_width) {
        return REFUSE("segments is %" PRIu64 ", which is over 2^56 bytes of offsets", args->segments);
    }
    if (args->segments && !args->offsets) {
        return REFUSE("offsets is NULL, but segments is %" PRIu64, args->segments);
    }
    RETURN_IF_FAILED(check_alignment(args->offsets, job->offset_width, "offsets"));
    RETURN_IF_FAILED(check_alignment(args->status_out, sizeof *args->status_out, "status_out"));
    job->segments = args->segments;
    job->offsets = args->offsets ? args->offsets : &no_offsets;
    job->status_out = exec->memory == LANESORT_MEMORY_DEVICE ? args->status_out : NULL;
    job->asserts = gpu_asserts(exec, args->status_out);
    return LANESORT_OK;
}

static lanesort_status check_algorithm(const sort_job *job) {
    if ((unsigned)job->algorithm > LANESORT_ALGORITHM_RADIX) {
        return REFUSE("algorithm is %d, which names no algorithm", (int)job->algorithm);
    }
    if (job->algorithm != LANESORT_ALGORITHM_BITONIC) return LANESORT_OK;
    if (job->offsets) return REFUSE("algorithm is bitonic, which does not take LANESORT_LAYOUT_SEGMENTS");
    const bool ties_show = job->payload_count || (job->keys_out && job->order.kind != KEY_INTEGER);
    if (ties_show && !job->indices_out && !job->unstable) {
        return REFUSE("algorithm is bitonic and ties would show in %s: give indices_out or set unstable",
                      job->payload_count ? "the payloads" : "float or bool keys");
    }
    return LANESORT_OK;
}

lanesort_status sort_call_read(sort_call *call, const lanesort_sort_args *given_args,
                               const lanesort_exec *given_exec) {
    const lanesort_sort_args *args = &call->args;
    sort_job *job = &call->job;
    call->payloads = call->inline_payloads;
    RETURN_IF_FAILED(read_sized_struct(&call->args, sizeof call->args,
                                       SIZE_THROUGH(lanesort_sort_args, status_out), given_args, "args"));
    RETURN_IF_FAILED(read_exec(&call->exec, given_exec));
    RETURN_IF_FAILED(check_key_type(args->key_type, "key_type"));

    *job = (sort_job){.order = key_order_for(args->key_type, args->descending, args->nan_largest),
                      .algorithm = args->algorithm,
                      .unstable = args->unstable};
    RETURN_IF_FAILED(read_layout(job, args));
    RETURN_IF_FAILED(read_keys(job, args));
    RETURN_IF_FAILED(read_indices(job, args));
    RETURN_IF_FAILED(read_payloads(call));
    RETURN_IF_FAILED(read_segments(job, args, &call->exec));
    return check_algorithm(job);
}

void sort_call_release(sort_call *call) {
    if (call->payloads != call->inline_payloads) free(call->payloads);
}
