// lanesort_unique and its workspace query.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/region.h"
#include "api/sized_struct.h"
#include "core/element.h"
#include "core/types.h"
#include "cpu/cpu.h"

#define MOST_NUMBERED_GROUPS ((uint64_t)1 << 31)

static lanesort_status read_keys(api_call *call, const lanesort_unique_args *args) {
    unique_job *job = &call->job.unique;
    RETURN_IF_FAILED(check_key_type(args->key_type, "key_type"));
    const key_order order = key_order_for(args->key_type, false, false);
    array_shape shape;
    RETURN_IF_FAILED(
        read_shape(&shape, args->layout, LANESORT_LAYOUT_ROWS, args->rows, args->length, 0, order.width));
    RETURN_IF_FAILED(read_row_stride(&shape, args->layout, args->row_stride, order.width, "row_stride"));
    // Rows without keys take no memory, but their workspace does.
    if (shape.rows > LARGEST_REGION) return REFUSE("rows is %" PRIu64 ", which is over 2^56", shape.rows);

    const bool has_rows = args->layout == LANESORT_LAYOUT_ROWS;
    job->rows = (key_rows){.count = has_rows ? shape.rows : shape.length,
                           .columns = has_rows ? shape.length : 1,
                           .first = {order, args->keys, (has_rows ? shape.stride : 1) * order.width}};
    job->nans_apart = args->nans_apart && order.kind == KEY_FLOAT;
    job_array keys =
        rows_of("keys", ARRAY_READ, &job->rows.first.keys, shape, order.width, &job->rows.first.stride);
    keys.stride_in_bytes = true;
    return call_add(call, keys);
}

static lanesort_status add_outputs(api_call *call, const lanesort_unique_args *args) {
    unique_job *job = &call->job.unique;
    group_outputs *out = &job->out;
    const uint64_t capacity = min_of(args->capacity, LARGEST_REGION), count = job->rows.count;
    const uint32_t width = out->index_width;
    const struct {
        const char *name;
        void *pointer;
        uint64_t length, width;
    } outputs[] = {
        {"count_out", &out->count, 1, sizeof *out->count},
        {"keys_out", &out->keys, capped_product(args->capacity, job->rows.columns),
         job->rows.first.order.width},
        {"counts_out", &out->counts, capacity, width},
        {"first_indices_out", &out->first_indices, capacity, width},
        {"offsets_out", &out->offsets, capacity + 1, width},
        {"inverse_out", &out->inverse, count, width},
        {"indices_out", &out->indices, count, width},
    };
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        RETURN_IF_FAILED(call_add(call, array_of(outputs[i].name, ARRAY_WRITTEN, outputs[i].pointer,
                                                 flat_shape(outputs[i].length), outputs[i].width)));
    }
    return call_add_status(call, args->status_out, &out->status,
                           args->grouping == LANESORT_GROUPING_NUMBERED);
}

static lanesort_status read_outputs(api_call *call, const lanesort_unique_args *args) {
    unique_job *job = &call->job.unique;
    group_outputs *out = &job->out;
    // Outputs are copied back from the GPU whole, and must not carry stale device memory.
    const bool are_copied =
        call->exec.backend == LANESORT_BACKEND_CUDA && call->exec.memory == LANESORT_MEMORY_HOST;
    *out = (group_outputs){.count = args->count_out,
                           .keys = job->rows.columns ? args->keys_out : NULL,
                           .counts = args->counts_out,
                           .first_indices = args->first_indices_out,
                           .offsets = args->offsets_out,
                           .inverse = args->inverse_out,
                           .indices = args->indices_out,
                           .capacity = args->capacity,
                           .padded = !args->unpadded || are_copied};
    RETURN_IF_FAILED(read_integer_type(&out->index_width, args->index_type, "index_type"));
    const bool for_each_group = out->counts || out->first_indices || out->offsets;
    if ((for_each_group || out->inverse || out->indices) && out->index_width == 4 &&
        job->rows.count > INT32_MAX) {
        return REFUSE("index_type is int32, which cannot count %" PRIu64 " elements", job->rows.count);
    }
    if (!out->keys && !for_each_group && args->grouping != LANESORT_GROUPING_NUMBERED) out->capacity = 0;
    return add_outputs(call, args);
}

// An ascending order flips a signed integer's sign, and nothing else.
static uint64_t largest_key(const key_order *order) { return (2 * order->sign - 1) ^ order->flip; }

static lanesort_status check_numbered(const key_order *order, const lanesort_unique_args *args) {
    const char *type = lanesort_type_name(args->key_type);
    if (order->kind != KEY_INTEGER) {
        return REFUSE("key_type is %s, but LANESORT_GROUPING_NUMBERED takes only integers", type);
    }
    if (args->layout != LANESORT_LAYOUT_ARRAY) {
        return REFUSE("layout is LANESORT_LAYOUT_ROWS, which LANESORT_GROUPING_NUMBERED does not take");
    }
    if (args->capacity > MOST_NUMBERED_GROUPS) {
        return REFUSE("capacity is %" PRIu64 ", but numbered groups are at most 2^31", args->capacity);
    }
    if (args->keys_out && args->capacity && args->capacity - 1 > largest_key(order)) {
        return REFUSE("capacity is %" PRIu64 ", but keys_out cannot hold so many group numbers as %s",
                      args->capacity, type);
    }
    return LANESORT_OK;
}

static lanesort_status read_grouping(unique_job *job, const lanesort_unique_args *args) {
    if ((unsigned)args->grouping > LANESORT_GROUPING_NUMBERED) {
        return REFUSE("grouping is %d, which names no grouping", (int)args->grouping);
    }
    job->grouping = args->grouping;
    if (args->grouping == LANESORT_GROUPING_NUMBERED) return check_numbered(&job->rows.first.order, args);
    if (args->status_out) return REFUSE("status_out is set, but only LANESORT_GROUPING_NUMBERED uses it");
    return LANESORT_OK;
}

static lanesort_status read_call(api_call *call, const lanesort_unique_args *given,
                                 const lanesort_exec *exec) {
    lanesort_unique_args args;
    unique_job *job = &call->job.unique;
    const group_outputs *out = &job->out;
    RETURN_IF_FAILED(call_begin(call, OPERATION_UNIQUE, exec));
    RETURN_IF_FAILED(
        read_sized_struct(&args, sizeof args, SIZE_THROUGH(lanesort_unique_args, status_out), given, "args"));
    RETURN_IF_FAILED(read_keys(call, &args));
    RETURN_IF_FAILED(read_outputs(call, &args));
    RETURN_IF_FAILED(read_grouping(job, &args));
    call->has_work = needs_groups(job) || out->count || out->keys || out->inverse || out->indices ||
                     out->status || call->job.asserted_status;
    return LANESORT_OK;
}

static uint64_t first_out_of_range(const unique_job *job) {
    const key_order order = job->rows.first.order;
    uint64_t i = 0;
    for (; i < job->rows.count; i++) {
        const uint64_t bits = element_load(job->rows.first.keys, i, order.width);
        if (bits & order.flip || bits >= job->out.capacity) break;
    }
    return i;
}

static lanesort_status check_host_numbers(api_call *call) {
    const unique_job *job = &call->job.unique;
    if (job->grouping != LANESORT_GROUPING_NUMBERED || call->exec.memory != LANESORT_MEMORY_HOST ||
        (call->exec.unchecked && !call->host_status))
        return LANESORT_OK;
    if (cpu_numbers_in_range(job, &call->exec)) return LANESORT_OK;
    const uint64_t i = first_out_of_range(job);
    call->found = LANESORT_INVALID_ARGUMENT;
    if (call->exec.unchecked) return LANESORT_OK;
    const key_order order = job->rows.first.order;
    const uint64_t bits = element_load(job->rows.first.keys, i, order.width);
    const bool negative = bits & order.flip;
    return REFUSE("keys[%" PRIu64 "] is %s%" PRIu64 ", outside [0, capacity) for capacity %" PRIu64, i,
                  negative ? "-" : "", negative ? 2 * order.sign - bits : bits, job->out.capacity);
}

lanesort_status lanesort_unique(const lanesort_unique_args *args, const lanesort_exec *exec) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_overlaps(&call.job, &call.exec));
    RETURN_IF_FAILED(check_host_numbers(&call));
    return call_run(&call);
}

lanesort_status lanesort_unique_workspace_size(const lanesort_unique_args *args, const lanesort_exec *exec,
                                               size_t *size_out) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    return call_workspace_size(&call, size_out);
}
