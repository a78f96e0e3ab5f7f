// lanesort_lexsort and its workspace query: check the call, then hand it to a back end.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/arguments.h"
#include "api/exec.h"
#include "api/operation.h"
#include "api/overlaps.h"
#include "api/sized_struct.h"
#include "core/types.h"
#include "cpu/cpu.h"
#include "gpu/lexsort/lexsort.h"

typedef struct lexsort_call {
    lanesort_lexsort_args args;
    lanesort_exec exec;
    key_column *columns;  // to be freed
    lexsort_job job;
} lexsort_call;

// A column with gaps counts as rows of one key.
static array_shape column_shape(uint64_t length, uint64_t stride) {
    return stride == 1 ? flat_shape(length) : (array_shape){length, 1, 1, stride};
}

// The caller's array is stepped by the caller's struct size, which may not be ours.
static lanesort_status read_column(key_column *column, const lanesort_lexsort_args *args, size_t i) {
    const size_t step = args->columns->struct_size;
    const char *bytes = (const char *)args->columns + i * step;
    size_t size = 0;
    memcpy(&size, bytes, sizeof size);
    if (size != step) return REFUSE("columns[%zu].struct_size is %zu, but the first is %zu", i, size, step);
    lanesort_column given = {0};
    RETURN_IF_FAILED(
        read_sized_struct(&given, sizeof given, SIZE_THROUGH(lanesort_column, stride), bytes, "columns"));

    char name[48];
    (void)snprintf(name, sizeof name, "columns[%zu].key_type", i);
    RETURN_IF_FAILED(check_key_type(given.key_type, name));
    const key_order order = key_order_for(given.key_type, given.descending, given.nan_largest);
    const uint64_t stride = given.stride && args->length > 1 ? given.stride : 1;
    (void)snprintf(name, sizeof name, "columns[%zu].keys", i);
    RETURN_IF_FAILED(check_input(given.keys, column_shape(args->length, stride), order.width, name));
    *column = (key_column){order, given.keys, stride * order.width};
    return LANESORT_OK;
}

static lanesort_status read_columns(lexsort_call *call) {
    const size_t count = call->args.column_count;
    call->job.rows = (key_rows){.count = call->args.length, .columns = count};
    if (!count) return LANESORT_OK;
    if (!call->args.columns) return REFUSE("columns is NULL, but column_count is %zu", count);
    if (capped_product(count, sizeof(lanesort_column)) > LARGEST_REGION) {
        return REFUSE("column_count is %zu, which is over 2^56 bytes of structs", count);
    }
    call->columns = calloc(count, sizeof *call->columns);
    if (!call->columns) return fail(LANESORT_OUT_OF_MEMORY, "no memory for column_count %zu", count);
    for (size_t i = 0; i < count; i++) RETURN_IF_FAILED(read_column(&call->columns[i], &call->args, i));
    call->job.rows.listed = call->columns;
    call->job.rows.first = call->columns[0];
    return LANESORT_OK;
}

static lanesort_status read_call(lexsort_call *call, const lanesort_lexsort_args *given_args,
                                 const lanesort_exec *exec) {
    const lanesort_lexsort_args *args = &call->args;
    lexsort_job *job = &call->job;
    RETURN_IF_FAILED(read_sized_struct(&call->args, sizeof call->args,
                                       SIZE_THROUGH(lanesort_lexsort_args, indices_out), given_args, "args"));
    RETURN_IF_FAILED(read_exec(&call->exec, exec));
    RETURN_IF_FAILED(read_columns(call));
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    job->indices_out = args->indices_out;
    if (!args->indices_out) return LANESORT_OK;
    RETURN_IF_FAILED(check_index_range(job->index_width, args->length));
    return check_output(args->indices_out, flat_shape(args->length), job->index_width, "indices_out");
}

// The output, then the columns.
static call_array array_at(const void *context, size_t i) {
    const lexsort_job *job = context;
    const uint64_t length = job->rows.count;
    if (!i)
        return array_of("indices_out", ARRAY_WRITTEN, job->indices_out, flat_shape(length), job->index_width);
    const key_column *column = &job->rows.listed[i - 1];
    const uint32_t width = column->order.width;
    return (call_array){.name = "columns",
                        .use = ARRAY_READ,
                        .bytes = region_of(column->keys, column_shape(length, column->stride / width), width),
                        .field = "keys",
                        .number = i - 1};
}

static bool has_work(const lexsort_job *job) { return job->indices_out && job->rows.count; }

static lanesort_status on_cpu(const void *job, const lanesort_exec *exec, arena *workspace) {
    return cpu_lexsort(job, exec, workspace);
}

static lanesort_status on_device_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return device_lexsort(job, queue, workspace);
}

static lanesort_status on_host_arrays(const void *job, gpu_queue *queue, arena *workspace) {
    return staged_lexsort(job, queue, workspace);
}

static const operation LEXSORT = {on_cpu, on_device_arrays, on_host_arrays};

static lanesort_status run(const lexsort_call *call) {
    const lexsort_job *job = &call->job;
    RETURN_IF_FAILED(check_listed_overlaps(array_at, job, 1 + job->rows.columns, &call->exec));
    return has_work(job) ? operation_run(&LEXSORT, job, &call->exec) : LANESORT_OK;
}

static lanesort_status measure(const lexsort_call *call, size_t *size_out) {
    if (has_work(&call->job)) return operation_workspace_size(&LEXSORT, &call->job, &call->exec, size_out);
    *size_out = 0;
    return LANESORT_OK;
}

lanesort_status lanesort_lexsort(const lanesort_lexsort_args *args, const lanesort_exec *exec) {
    lexsort_call call = {0};
    lanesort_status status = read_call(&call, args, exec);
    if (status == LANESORT_OK) status = run(&call);
    free(call.columns);
    return status;
}

lanesort_status lanesort_lexsort_workspace_size(const lanesort_lexsort_args *args, const lanesort_exec *exec,
                                                size_t *size_out) {
    if (!size_out) return REFUSE("size_out is NULL");
    lexsort_call call = {0};
    lanesort_status status = read_call(&call, args, exec);
    if (status == LANESORT_OK) status = measure(&call, size_out);
    free(call.columns);
    return status;
}
