// lanesort_sort and its workspace query.
#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/region.h"
#include "api/sized_struct.h"
#include "core/types.h"

typedef struct sort_call {
    api_call call;
    lanesort_sort_args args;
    sort_payload inline_payloads[INLINE_PAYLOADS];
} sort_call;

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

static job_array input_of(sort_job *job, const char *name, void *pointer, uint64_t width) {
    return rows_of(name, ARRAY_READ, pointer, sort_input_shape(job), width, &job->in_stride);
}

static job_array output_of(sort_job *job, const char *name, array_use use, void *pointer, uint64_t width) {
    return rows_of(name, use, pointer, sort_output_shape(job), width, &job->out_stride);
}

static lanesort_status read_keys_and_indices(api_call *call, const lanesort_sort_args *args) {
    sort_job *job = &call->job.sort;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(call_add(call, input_of(job, "keys", &job->keys, width)));
    RETURN_IF_FAILED(
        call_add(call, output_of(job, "keys_out", ARRAY_WRITTEN_OR_IN_PLACE, &job->keys_out, width)));
    if (args->keys_out && args->keys_out == args->keys && job->in_stride != job->out_stride) {
        return REFUSE("keys_out is keys, but out_row_stride differs from row_stride");
    }
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    if (args->indices_out) RETURN_IF_FAILED(check_index_range(job->index_width, job->length));
    return call_add(call, output_of(job, "indices_out", ARRAY_WRITTEN, &job->indices_out, job->index_width));
}

// `number` is the caller's, which counts skipped payloads too.
static lanesort_status add_payload(api_call *call, sort_payload *payload, size_t number) {
    sort_job *job = &call->job.sort;
    if (payload->width == 0) return REFUSE("payloads[%zu].element_size is 0", number);
    if (!array_fits(sort_input_shape(job), payload->width) ||
        !array_fits(sort_output_shape(job), payload->width)) {
        return REFUSE("payloads[%zu].element_size is %zu, which makes an array of over 2^56 bytes", number,
                      payload->width);
    }
    if (payload->out == payload->in && job->in_stride != job->out_stride) {
        return REFUSE("payloads[%zu].out is its input, but out_row_stride differs from row_stride", number);
    }
    job_array arrays[] = {
        input_of(job, "payloads", &payload->in, payload->width),
        output_of(job, "payloads", ARRAY_WRITTEN_OR_IN_PLACE, &payload->out, payload->width)};
    for (size_t i = 0; i < 2; i++) {
        arrays[i].unaligned = true;
        arrays[i].field = i ? "out" : "in";
        arrays[i].number = number;
        RETURN_IF_FAILED(call_add(call, arrays[i]));
    }
    return LANESORT_OK;
}

static lanesort_status read_payloads(sort_call *self) {
    const lanesort_sort_args *args = &self->args;
    sort_job *job = &self->call.job.sort;
    const size_t count = args->payload_count;
    if (count && !args->payloads) return REFUSE("payloads is NULL, but payload_count is %zu", count);
    if (capped_product(count, sizeof(lanesort_payload)) > LARGEST_REGION) {
        return REFUSE("payload_count is %zu, which is over 2^56 bytes of structs", count);
    }
    sort_payload *payloads = self->inline_payloads;
    if (count > INLINE_PAYLOADS)
        payloads = call_reserve(&self->call, INLINE_ARRAYS + 2 * count, count * sizeof *payloads);
    if (!payloads) return fail(LANESORT_OUT_OF_MEMORY, "no memory for payload_count %zu", count);
    job->payloads = payloads;

    for (size_t i = 0; i < count; i++) {
        lanesort_payload given = {0};
        RETURN_IF_FAILED(read_sized_element(&given, sizeof given,
                                            SIZE_THROUGH(lanesort_payload, element_size), args->payloads, i,
                                            "payloads"));
        if (!given.out) continue;
        payloads[job->payload_count] = (sort_payload){given.in, given.out, given.element_size};
        RETURN_IF_FAILED(add_payload(&self->call, &payloads[job->payload_count++], i));
    }
    return LANESORT_OK;
}

static lanesort_status read_segments(api_call *call, const lanesort_sort_args *args) {
    // Marks a job without offsets as one of segments.
    static const int64_t no_offsets = 0;

    sort_job *job = &call->job.sort;
    if (args->layout != LANESORT_LAYOUT_SEGMENTS) return LANESORT_OK;
    RETURN_IF_FAILED(read_offsets(&job->offset_width, args->offset_type, args->segments, args->offsets));
    job->segments = args->segments;
    job->offsets = args->offsets ? args->offsets : &no_offsets;
    job->offsets_are_absent = !args->offsets;
    RETURN_IF_FAILED(call_add(call, array_of("offsets", ARRAY_READ, &job->offsets,
                                             flat_shape(job->segments + 1), job->offset_width)));
    return call_add_status(call, args->status_out, &job->status_out, args->offsets);
}

static lanesort_status check_algorithm(const sort_job *job, bool unstable) {
    if ((unsigned)job->algorithm > LANESORT_ALGORITHM_RADIX) {
        return REFUSE("algorithm is %d, which names no algorithm", (int)job->algorithm);
    }
    if (job->algorithm != LANESORT_ALGORITHM_BITONIC) return LANESORT_OK;
    if (job->offsets) return REFUSE("algorithm is bitonic, which does not take LANESORT_LAYOUT_SEGMENTS");
    const bool ties_show = job->payload_count || (job->keys_out && job->order.kind != KEY_INTEGER);
    if (ties_show && !job->indices_out && !unstable) {
        return REFUSE("algorithm is bitonic and ties would show in %s: give indices_out or set unstable",
                      job->payload_count ? "the payloads" : "float or bool keys");
    }
    return LANESORT_OK;
}

static lanesort_status read_call(sort_call *self, const lanesort_sort_args *given,
                                 const lanesort_exec *exec) {
    const lanesort_sort_args *args = &self->args;
    api_call *call = &self->call;
    sort_job *job = &call->job.sort;
    RETURN_IF_FAILED(call_begin(call, OPERATION_SORT, exec));
    RETURN_IF_FAILED(read_sized_struct(&self->args, sizeof self->args,
                                       SIZE_THROUGH(lanesort_sort_args, status_out), given, "args"));
    RETURN_IF_FAILED(check_key_type(args->key_type, "key_type"));

    *job = (sort_job){.order = key_order_for(args->key_type, args->descending, args->nan_largest),
                      .algorithm = args->algorithm,
                      .keys = args->keys,
                      .keys_out = args->keys_out,
                      .indices_out = args->indices_out};
    RETURN_IF_FAILED(read_layout(job, args));
    RETURN_IF_FAILED(read_keys_and_indices(call, args));
    RETURN_IF_FAILED(read_payloads(self));
    RETURN_IF_FAILED(read_segments(call, args));

    // A check of offsets in device memory is work too, since only the GPU can make it.
    const bool has_outputs = job->keys_out || job->indices_out || job->payload_count;
    call->has_work =
        job->status_out || call->job.asserted_status || (has_outputs && has_elements(sort_input_shape(job)));
    return check_algorithm(job, args->unstable);
}

lanesort_status lanesort_sort(const lanesort_sort_args *args, const lanesort_exec *exec) {
    sort_call self;
    lanesort_status status = read_call(&self, args, exec);
    if (status == LANESORT_OK) status = check_overlaps(&self.call.job, &self.call.exec);
    const sort_job *job = &self.call.job.sort;
    if (status == LANESORT_OK && job->offsets && self.call.exec.memory == LANESORT_MEMORY_HOST)
        status = check_host_offsets(job->offsets, job->offset_width, job->segments, job->length);
    if (status == LANESORT_OK) status = call_run(&self.call);
    call_release(&self.call);
    return status;
}

lanesort_status lanesort_sort_workspace_size(const lanesort_sort_args *args, const lanesort_exec *exec,
                                             size_t *size_out) {
    sort_call self;
    lanesort_status status = read_call(&self, args, exec);
    if (status == LANESORT_OK) status = call_workspace_size(&self.call, size_out);
    call_release(&self.call);
    return status;
}
