// lanesort_unique and its workspace query: check the call, then hand it to a back end.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/exec.h"
#include "api/operation.h"
#include "api/overlaps.h"
#include "api/sized_struct.h"
#include "core/element.h"
#include "core/types.h"
#include "cpu/cpu.h"
#include "gpu/unique/unique.h"

#define MOST_NUMBERED_GROUPS ((uint64_t)1 << 31)

typedef struct unique_call {
    lanesort_unique_args args;
    lanesort_exec exec;
    array_shape shape;  // of the keys
    unique_job job;
} unique_call;

typedef struct output_array {
    const char *name;
    const void *start;
    array_shape shape;
    uint32_t width;
} output_array;

enum { OUTPUTS = 8 };

static output_array output_at(const unique_call *call, size_t i) {
    const lanesort_unique_args *args = &call->args;
    const key_rows *rows = &call->job.rows;
    const uint32_t width = call->job.out.index_width;
    const uint64_t capacity = args->capacity < LARGEST_REGION ? args->capacity : LARGEST_REGION;
    const output_array outputs[OUTPUTS] = {
        {"count_out", args->count_out, flat_shape(1), sizeof *args->count_out},
        {"keys_out", args->keys_out, flat_shape(capped_product(args->capacity, rows->columns)),
         rows->first.order.width},
        {"counts_out", args->counts_out, flat_shape(capacity), width},
        {"first_indices_out", args->first_indices_out, flat_shape(capacity), width},
        {"offsets_out", args->offsets_out, flat_shape(capacity + 1), width},
        {"inverse_out", args->inverse_out, flat_shape(rows->count), width},
        {"indices_out", args->indices_out, flat_shape(rows->count), width},
        {"status_out", args->status_out, flat_shape(1), sizeof *args->status_out},
    };
    return outputs[i];
}

static lanesort_status read_keys(unique_call *call) {
    const lanesort_unique_args *args = &call->args;
    RETURN_IF_FAILED(check_key_type(args->key_type, "key_type"));
    const key_order order = key_order_for(args->key_type, false, false);
    array_shape *shape = &call->shape;
    RETURN_IF_FAILED(
        read_shape(shape, args->layout, LANESORT_LAYOUT_ROWS, args->rows, args->length, 0, order.width));
    RETURN_IF_FAILED(read_row_stride(shape, args->layout, args->row_stride, order.width, "row_stride"));
    RETURN_IF_FAILED(check_input(args->keys, *shape, order.width, "keys"));
    // Rows without keys take no memory, but their workspace does.
    if (shape->rows > LARGEST_REGION) return REFUSE("rows is %" PRIu64 ", which is over 2^56", shape->rows);

    const bool has_rows = args->layout == LANESORT_LAYOUT_ROWS;
    call->job.rows = (key_rows){.count = has_rows ? shape->rows : shape->length,
                                .columns = has_rows ? shape->length : 1,
                                .first = {order, args->keys, (has_rows ? shape->stride : 1) * order.width}};
    call->job.nans_apart = args->nans_apart && order.kind == KEY_FLOAT;
    return LANESORT_OK;
}

static lanesort_status read_outputs(unique_call *call) {
    const lanesort_unique_args *args = &call->args;
    group_outputs *out = &call->job.out;
    *out = (group_outputs){.count = args->count_out,
                           .keys = args->keys_out,
                           .counts = args->counts_out,
                           .first_indices = args->first_indices_out,
                           .offsets = args->offsets_out,
                           .inverse = args->inverse_out,
                           .indices = args->indices_out,
                           .status = call->exec.memory == LANESORT_MEMORY_DEVICE ? args->status_out : NULL,
                           .capacity = args->capacity,
                           .padded = !args->unpadded,
                           .asserts = gpu_asserts(&call->exec, args->status_out)};
    RETURN_IF_FAILED(read_integer_type(&out->index_width, args->index_type, "index_type"));
    const bool has_indices =
        out->counts || out->first_indices || out->offsets || out->inverse || out->indices;
    if (has_indices && out->index_width == 4 && call->job.rows.count > INT32_MAX) {
        return REFUSE("index_type is int32, which cannot count %" PRIu64 " elements", call->job.rows.count);
    }
    for (size_t i = 0; i < OUTPUTS; i++) {
        const output_array array = output_at(call, i);
        RETURN_IF_FAILED(check_output(array.start, array.shape, array.width, array.name));
    }
    if (!call->job.rows.columns) out->keys = NULL;
    if (!out->keys && !out->counts && !out->first_indices && !out->offsets &&
        args->grouping != LANESORT_GROUPING_NUMBERED) {
        out->capacity = 0;
    }
    return LANESORT_OK;
}

// An ascending order flips a signed integer's sign, and nothing else.
static uint64_t largest_key(const key_order *order) { return (2 * order->sign - 1) ^ order->flip; }

static lanesort_status check_numbered(const unique_call *call) {
    const lanesort_unique_args *args = &call->args;
    const key_order *order = &call->job.rows.first.order;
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

static lanesort_status read_grouping(unique_call *call) {
    const lanesort_grouping grouping = call->args.grouping;
    if ((unsigned)grouping > LANESORT_GROUPING_NUMBERED) {
        return REFUSE("grouping is %d, which names no grouping", (int)grouping);
    }
    call->job.grouping = grouping;
    if (grouping == LANESORT_GROUPING_NUMBERED) return check_numbered(call);
    if (call->args.status_out)
        return REFUSE("status_out is set, but only LANESORT_GROUPING_NUMBERED uses it");
    return LANESORT_OK;
}

static lanesort_status read_call(unique_call *call, const lanesort_unique_args *args,
                                 const lanesort_exec *exec) {
    RETURN_IF_FAILED(read_sized_struct(&call->args, sizeof call->args,
                                       SIZE_THROUGH(lanesort_unique_args, status_out), args, "args"));
    RETURN_IF_FAILED(read_exec(&call->exec, exec));
    RETURN_IF_FAILED(read_keys(call));
    RETURN_IF_FAILED(read_outputs(call));
    return read_grouping(call);
}

// Returns the number of keys if all are in range.
static uint64_t first_out_of_range(const unique_job *job) {
    const key_order order = job->rows.first.order;
    uint64_t i = 0;
    for (; i < job->rows.count; i++) {
        const uint64_t bits = element_load(job->rows.first.keys, i, order.width);
        if (bits & order.flip || bits >= job->out.capacity) break;
    }
    return i;
}

static lanesort_status check_host_numbers(const unique_call *call, uint32_t *found_out) {
    const unique_job *job = &call->job;
    if (job->grouping != LANESORT_GROUPING_NUMBERED || call->exec.memory != LANESORT_MEMORY_HOST ||
        (call->exec.unchecked && !call->args.status_out))
        return LANESORT_OK;
    const uint64_t i = first_out_of_range(job);
    if (i == job->rows.count) return LANESORT_OK;
    *found_out = LANESORT_INVALID_ARGUMENT;
    if (call->exec.unchecked) return LANESORT_OK;
    const key_order order = job->rows.first.order;
    const uint64_t bits = element_load(job->rows.first.keys, i, order.width);
    const bool negative = bits & order.flip;
    return REFUSE("keys[%" PRIu64 "] is %s%" PRIu64 ", outside [0, capacity) for capacity %" PRIu64, i,
                  negative ? "-" : "", negative ? 2 * order.sign - bits : bits, job->out.capacity);
}

static lanesort_status check_arrays(const unique_call *call) {
    const unique_job *job = &call->job;
    call_array arrays[1 + OUTPUTS] = {
        array_of("keys", ARRAY_READ, call->args.keys, call->shape, job->rows.first.order.width)};
    for (size_t i = 0; i < OUTPUTS; i++) {
        const output_array array = output_at(call, i);
        arrays[1 + i] = array_of(array.name, ARRAY_WRITTEN, array.start, array.shape, array.width);
    }
    return check_overlaps(arrays, 1 + OUTPUTS, &call->exec);
}

static bool has_work(const unique_job *job) {
    const group_outputs *out = &job->out;
    return needs_groups(job) || out->count || out->keys || out->inverse || out->indices || out->status;
}

static lanesort_status on_cpu(const void *job, const lanesort_exec *exec, arena *workspace) {
    return cpu_unique(job, exec, workspace);
}

static lanesort_status on_device_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return device_unique(job, queue, workspace);
}

static lanesort_status on_host_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return staged_unique(job, queue, workspace);
}

static const operation UNIQUE = {on_cpu, on_device_arrays, on_host_arrays};

lanesort_status lanesort_unique(const lanesort_unique_args *args, const lanesort_exec *exec) {
    unique_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_arrays(&call));
    uint32_t found = LANESORT_OK;
    RETURN_IF_FAILED(check_host_numbers(&call, &found));
    if (has_work(&call.job)) RETURN_IF_FAILED(operation_run(&UNIQUE, &call.job, &call.exec));
    if (call.args.status_out && call.exec.memory == LANESORT_MEMORY_HOST) *call.args.status_out = found;
    return LANESORT_OK;
}

lanesort_status lanesort_unique_workspace_size(const lanesort_unique_args *args, const lanesort_exec *exec,
                                               size_t *size_out) {
    if (!size_out) return REFUSE("size_out is NULL");
    unique_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    if (has_work(&call.job)) return operation_workspace_size(&UNIQUE, &call.job, &call.exec, size_out);
    *size_out = 0;
    return LANESORT_OK;
}
