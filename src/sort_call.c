#include "sort_call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "exec.h"
#include "region.h"
#include "sized_struct.h"
#include "types.h"

#define REFUSE(...) fail(LANESORT_INVALID_ARGUMENT, __VA_ARGS__)

// a * b, or some value beyond LARGEST_REGION if it is that large.
static uint64_t capped_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// Whether an array of the job's shape, with its gaps, could exist.
static bool array_fits(const sort_job *job, uint64_t stride, uint64_t width) {
    return capped_product(capped_product(job->rows, stride), width) <= LARGEST_REGION;
}

static bool has_elements(const sort_job *job) { return job->rows && job->length && job->inner; }

static lanesort_status read_integer_type(uint32_t *width, lanesort_type type, const char *name) {
    if (type != LANESORT_DEFAULT_TYPE && type != LANESORT_INT64 && type != LANESORT_INT32) {
        return REFUSE("%s is %d, neither LANESORT_INT64 nor LANESORT_INT32", name, (int)type);
    }
    *width = type == LANESORT_INT32 ? 4 : 8;
    return LANESORT_OK;
}

static lanesort_status check_alignment(const void *pointer, uint32_t width, const char *name) {
    if (((uintptr_t)pointer & (width - 1)) == 0) return LANESORT_OK;
    return REFUSE("%s is %p, which is not aligned to its %" PRIu32 "-byte elements", name, pointer, width);
}

static const char *first_unused_field_set(const lanesort_sort_args *args) {
    const lanesort_layout layout = args->layout;
    if (layout != LANESORT_LAYOUT_ROWS && layout != LANESORT_LAYOUT_AXIS && args->rows) return "rows";
    if (layout != LANESORT_LAYOUT_AXIS && args->inner) return "inner";
    if (layout != LANESORT_LAYOUT_ROWS) {
        if (args->row_stride) return "row_stride";
        if (args->out_row_stride) return "out_row_stride";
    }
    if (layout != LANESORT_LAYOUT_SEGMENTS) {
        if (args->offset_type) return "offset_type";
        if (args->segments) return "segments";
        if (args->offsets) return "offsets";
        if (args->status_out) return "status_out";
    }
    return NULL;
}

static lanesort_status read_stride(uint64_t *stride, const sort_job *job, uint64_t given, const char *name) {
    if (given && given < job->length) {
        return REFUSE("%s is %" PRIu64 ", less than length, %" PRIu64, name, given, job->length);
    }
    // A single row has no gaps, whatever its stride.
    *stride = given && job->rows > 1 && job->length ? given : capped_product(job->length, job->inner);
    return LANESORT_OK;
}

static lanesort_status read_shape(sort_job *job, const lanesort_sort_args *args) {
    static const char *const names[] = {"ARRAY", "ROWS", "AXIS", "SEGMENTS"};
    const lanesort_layout layout = args->layout;
    if ((unsigned)layout > LANESORT_LAYOUT_SEGMENTS) {
        return REFUSE("layout is %d, which names no layout", (int)layout);
    }
    const char *unused = first_unused_field_set(args);
    if (unused)
        return REFUSE("%s is set, but layout LANESORT_LAYOUT_%s does not use it", unused, names[layout]);

    job->rows = layout == LANESORT_LAYOUT_ROWS || layout == LANESORT_LAYOUT_AXIS ? args->rows : 1;
    job->length = args->length;
    job->inner = layout == LANESORT_LAYOUT_AXIS ? args->inner : 1;
    if (!array_fits(job, capped_product(job->length, job->inner), job->order.width)) {
        return REFUSE("length %" PRIu64 " with rows %" PRIu64 " and inner %" PRIu64 " is over 2^56 bytes",
                      job->length, job->rows, job->inner);
    }
    RETURN_IF_FAILED(read_stride(&job->in_stride, job, args->row_stride, "row_stride"));
    return read_stride(&job->out_stride, job, args->out_row_stride, "out_row_stride");
}

static lanesort_status read_keys(sort_job *job, const lanesort_sort_args *args) {
    const uint32_t width = job->order.width;
    if (!args->keys && has_elements(job)) return REFUSE("keys is NULL");
    RETURN_IF_FAILED(check_alignment(args->keys, width, "keys"));
    RETURN_IF_FAILED(check_alignment(args->keys_out, width, "keys_out"));
    if (!array_fits(job, job->in_stride, width)) return REFUSE("rows * row_stride is over 2^56 bytes");
    if (!array_fits(job, job->out_stride, width)) return REFUSE("rows * out_row_stride is over 2^56 bytes");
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
    RETURN_IF_FAILED(check_alignment(args->indices_out, job->index_width, "indices_out"));
    if (job->index_width == 4 && job->length > (uint64_t)INT32_MAX + 1) {
        return REFUSE("index_type is int32, which cannot hold the indices of length %" PRIu64, job->length);
    }
    if (!array_fits(job, job->out_stride, job->index_width)) {
        return REFUSE("indices_out would be over 2^56 bytes at this length and these rows");
    }
    job->indices_out = args->indices_out;
    return LANESORT_OK;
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
    if (!payload->in && has_elements(job)) return REFUSE("payloads[%zu].in is NULL", i);
    if (!array_fits(job, job->in_stride, payload->element_size) ||
        !array_fits(job, job->out_stride, payload->element_size)) {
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

static lanesort_status read_segments(sort_job *job, const lanesort_sort_args *args, lanesort_memory memory) {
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
    job->status_out = memory == LANESORT_MEMORY_DEVICE ? args->status_out : NULL;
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
    if (!lanesort_type_size(args->key_type)) {
        return REFUSE("key_type is %d, which names no type", (int)args->key_type);
    }

    *job = (sort_job){.order = key_order_for(args->key_type, args->descending, args->nan_largest),
                      .algorithm = args->algorithm,
                      .unstable = args->unstable};
    RETURN_IF_FAILED(read_shape(job, args));
    RETURN_IF_FAILED(read_keys(job, args));
    RETURN_IF_FAILED(read_indices(job, args));
    RETURN_IF_FAILED(read_payloads(call));
    RETURN_IF_FAILED(read_segments(job, args, call->exec.memory));
    return check_algorithm(job);
}

void sort_call_release(sort_call *call) {
    if (call->payloads != call->inline_payloads) free(call->payloads);
}
