// The checks of a sort that need its real arrays.
#include <inttypes.h>
#include <stdio.h>

#include "error.h"
#include "region.h"
#include "sort_call.h"

// A call's arrays are numbered. Each payload appends its input and its output.
enum { KEYS, KEYS_OUT, INDICES_OUT, OFFSETS, STATUS_OUT, WORKSPACE, FIRST_PAYLOAD };

static bool is_written(size_t array) {
    if (array < FIRST_PAYLOAD) return array != KEYS && array != OFFSETS;
    return (array - FIRST_PAYLOAD) % 2 == 1;
}

// Whether `array` is an output whose own input is the array before it.
static bool may_be_in_place(size_t array) {
    return array == KEYS_OUT || (array >= FIRST_PAYLOAD && is_written(array));
}

static region one_run(const void *start, uint64_t size) {
    return (region){.start = (uintptr_t)start, .rows = start != NULL, .size = size, .stride = size};
}

static region job_rows(const sort_job *job, const void *start, uint64_t stride, uint64_t width) {
    return (region){.start = (uintptr_t)start,
                    .rows = start ? job->rows : 0,
                    .size = job->length * job->inner * width,
                    .stride = stride * width};
}

static region region_of(const sort_call *call, size_t array) {
    const sort_job *job = &call->job;
    switch (array) {
    case KEYS:
        return job_rows(job, job->keys, job->in_stride, job->order.width);
    case KEYS_OUT:
        return job_rows(job, job->keys_out, job->out_stride, job->order.width);
    case INDICES_OUT:
        return job_rows(job, job->indices_out, job->out_stride, job->index_width);
    case OFFSETS:
        return one_run(call->args.offsets, (job->segments + 1) * job->offset_width);
    case STATUS_OUT:
        return one_run(call->args.status_out, sizeof *call->args.status_out);
    case WORKSPACE:
        return one_run(call->exec.workspace, call->exec.workspace_size);
    default: {
        const sort_payload *payload = &job->payloads[(array - FIRST_PAYLOAD) / 2];
        return is_written(array) ? job_rows(job, payload->out, job->out_stride, payload->width)
                                 : job_rows(job, payload->in, job->in_stride, payload->width);
    }
    }
}

typedef struct array_name {
    char text[48];
} array_name;

static array_name name_of(const sort_call *call, size_t array) {
    static const char *const names[] = {"keys",    "keys_out",   "indices_out",
                                        "offsets", "status_out", "workspace"};
    array_name name;
    if (array < FIRST_PAYLOAD) {
        (void)snprintf(name.text, sizeof name.text, "%s", names[array]);
        return name;
    }
    // The caller's numbering includes the skipped payloads, which the job leaves out.
    size_t given = 0;
    for (size_t kept = 0;; given++) {
        if (sort_call_given_payload(call, given).out && kept++ == (array - FIRST_PAYLOAD) / 2) break;
    }
    (void)snprintf(name.text, sizeof name.text, "payloads[%zu].%s", given, is_written(array) ? "out" : "in");
    return name;
}

static lanesort_status check_overlaps(const sort_call *call) {
    const size_t count = FIRST_PAYLOAD + 2 * call->job.payload_count;
    for (size_t written = 0; written < count; written++) {
        if (!is_written(written)) continue;
        const region target = region_of(call, written);
        if (target.rows == 0) continue;
        for (size_t other = 0; other < count; other++) {
            if (is_written(other) && other >= written) continue;  // each pair of outputs once
            const region second = region_of(call, other);
            if (other + 1 == written && may_be_in_place(written) && second.start == target.start) continue;
            if (regions_overlap(&target, &second)) {
                return fail(LANESORT_INVALID_ARGUMENT,
                            "%s overlaps %s; an output may share memory only by being exactly its own input",
                            name_of(call, written).text, name_of(call, other).text);
            }
        }
    }
    return LANESORT_OK;
}

static lanesort_status check_host_offsets(const sort_job *job) {
    int64_t previous = 0;
    for (uint64_t i = 0; i <= job->segments; i++) {
        const int64_t offset =
            job->offset_width == 4 ? ((const int32_t *)job->offsets)[i] : ((const int64_t *)job->offsets)[i];
        if (offset < 0 || (uint64_t)offset > job->length) {
            return fail(LANESORT_INVALID_ARGUMENT,
                        "offsets[%" PRIu64 "] is %" PRId64 ", outside [0, length] for length %" PRIu64, i,
                        offset, job->length);
        }
        if (offset < previous) {
            return fail(LANESORT_INVALID_ARGUMENT,
                        "offsets[%" PRIu64 "] is %" PRId64 ", less than the %" PRId64 " before it", i, offset,
                        previous);
        }
        previous = offset;
    }
    return LANESORT_OK;
}

lanesort_status sort_call_check_arrays(const sort_call *call) {
    if (call->exec.workspace && call->exec.workspace_size > LARGEST_REGION) {
        return fail(LANESORT_INVALID_ARGUMENT, "workspace_size is over 2^56 bytes");
    }
    RETURN_IF_FAILED(check_overlaps(call));
    const bool has_host_offsets = call->args.offsets && call->exec.memory == LANESORT_MEMORY_HOST;
    return has_host_offsets ? check_host_offsets(&call->job) : LANESORT_OK;
}
