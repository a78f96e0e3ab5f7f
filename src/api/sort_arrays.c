// The checks of a sort that need its real arrays.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/overlaps.h"
#include "api/sort_call.h"

// A call's arrays are numbered. Each payload appends its input and its output.
enum { KEYS, KEYS_OUT, INDICES_OUT, OFFSETS, STATUS_OUT, FIRST_PAYLOAD };

static call_array payload_array(const sort_call *call, size_t number, bool is_output) {
    const lanesort_payload payload = sort_call_given_payload(call, number);
    call_array array = {.name = "payloads", .use = ARRAY_READ, .field = "in", .number = number};
    if (is_output) {
        array.use = ARRAY_WRITTEN_OR_IN_PLACE;
        array.field = "out";
        array.bytes = region_of(payload.out, sort_output_shape(&call->job), payload.element_size);
    } else if (payload.out) {
        array.bytes = region_of(payload.in, sort_input_shape(&call->job), payload.element_size);
    }
    return array;
}

static call_array array_at(const void *context, size_t i) {
    const sort_call *call = context;
    const sort_job *job = &call->job;
    const array_shape out = sort_output_shape(job);
    switch (i) {
    case KEYS:
        return array_of("keys", ARRAY_READ, job->keys, sort_input_shape(job), job->order.width);
    case KEYS_OUT:
        return array_of("keys_out", ARRAY_WRITTEN_OR_IN_PLACE, job->keys_out, out, job->order.width);
    case INDICES_OUT:
        return array_of("indices_out", ARRAY_WRITTEN, job->indices_out, out, job->index_width);
    case OFFSETS:
        return array_of("offsets", ARRAY_READ, call->args.offsets, flat_shape(job->segments + 1),
                        job->offset_width);
    case STATUS_OUT:
        return array_of("status_out", ARRAY_WRITTEN, call->args.status_out, flat_shape(1), sizeof(uint32_t));
    default:
        return payload_array(call, (i - FIRST_PAYLOAD) / 2, (i - FIRST_PAYLOAD) % 2 == 1);
    }
}

static lanesort_status check_host_offsets(const sort_job *job) {
    int64_t previous = 0;
    for (uint64_t i = 0; i <= job->segments; i++) {
        const int64_t offset = integer_at(job->offsets, job->offset_width, i);
        if (offset < 0 || (uint64_t)offset > job->length) {
            return REFUSE("offsets[%" PRIu64 "] is %" PRId64 ", outside [0, length] for length %" PRIu64, i,
                          offset, job->length);
        }
        if (offset < previous) {
            return REFUSE("offsets[%" PRIu64 "] is %" PRId64 ", less than the %" PRId64 " before it", i,
                          offset, previous);
        }
        previous = offset;
    }
    return LANESORT_OK;
}

lanesort_status sort_call_check_arrays(const sort_call *call) {
    RETURN_IF_FAILED(
        check_listed_overlaps(array_at, call, FIRST_PAYLOAD + 2 * call->args.payload_count, &call->exec));
    const bool has_host_offsets = call->args.offsets && call->exec.memory == LANESORT_MEMORY_HOST;
    return has_host_offsets ? check_host_offsets(&call->job) : LANESORT_OK;
}
