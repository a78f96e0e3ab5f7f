// lanesort_lexsort and its workspace query.
#include <stdio.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/region.h"
#include "api/sized_struct.h"
#include "core/types.h"

static lanesort_status read_column(api_call *call, key_column *column, const lanesort_lexsort_args *args,
                                   size_t i) {
    lanesort_column given = {0};
    RETURN_IF_FAILED(read_sized_element(&given, sizeof given, SIZE_THROUGH(lanesort_column, stride),
                                        args->columns, i, "columns"));
    if (!lanesort_type_size(given.key_type)) {
        char name[48];
        (void)snprintf(name, sizeof name, "columns[%zu].key_type", i);
        return check_key_type(given.key_type, name);
    }
    const key_order order = key_order_for(given.key_type, given.descending, given.nan_largest);
    const uint64_t stride = given.stride && args->length > 1 ? given.stride : 1;
    *column = (key_column){order, given.keys, stride * order.width};

    // A column with gaps counts as rows of one key.
    const array_shape shape =
        stride == 1 ? flat_shape(args->length) : (array_shape){args->length, 1, 1, stride};
    job_array keys = rows_of("columns", ARRAY_READ, &column->keys, shape, order.width, &column->stride);
    keys.stride_in_bytes = true;
    keys.field = "keys";
    keys.number = i;
    return call_add(call, keys);
}

static lanesort_status read_columns(api_call *call, const lanesort_lexsort_args *args) {
    key_rows *rows = &call->job.lexsort.rows;
    const size_t count = args->column_count;
    *rows = (key_rows){.count = args->length, .columns = count};
    if (!count) return LANESORT_OK;
    if (!args->columns) return REFUSE("columns is NULL, but column_count is %zu", count);
    if (capped_product(count, sizeof(lanesort_column)) > LARGEST_REGION) {
        return REFUSE("column_count is %zu, which is over 2^56 bytes of structs", count);
    }
    key_column *columns = call_reserve(call, count + 1, count * sizeof *columns);
    if (!columns) return fail(LANESORT_OUT_OF_MEMORY, "no memory for column_count %zu", count);
    for (size_t i = 0; i < count; i++) RETURN_IF_FAILED(read_column(call, &columns[i], args, i));
    rows->listed = columns;
    rows->first = columns[0];
    return LANESORT_OK;
}

static lanesort_status read_call(api_call *call, const lanesort_lexsort_args *given,
                                 const lanesort_exec *exec) {
    lanesort_lexsort_args args;
    lexsort_job *job = &call->job.lexsort;
    RETURN_IF_FAILED(call_begin(call, OPERATION_LEXSORT, exec));
    RETURN_IF_FAILED(read_sized_struct(&args, sizeof args, SIZE_THROUGH(lanesort_lexsort_args, indices_out),
                                       given, "args"));
    RETURN_IF_FAILED(read_columns(call, &args));
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args.index_type, "index_type"));
    if (args.indices_out) RETURN_IF_FAILED(check_index_range(job->index_width, args.length));
    job->indices_out = args.indices_out;
    call->has_work = args.indices_out && args.length;
    return call_add(call, array_of("indices_out", ARRAY_WRITTEN, &job->indices_out, flat_shape(args.length),
                                   job->index_width));
}

lanesort_status lanesort_lexsort(const lanesort_lexsort_args *args, const lanesort_exec *exec) {
    api_call call;
    lanesort_status status = read_call(&call, args, exec);
    if (status == LANESORT_OK) status = check_overlaps(&call.job, &call.exec);
    if (status == LANESORT_OK) status = call_run(&call);
    call_release(&call);
    return status;
}

lanesort_status lanesort_lexsort_workspace_size(const lanesort_lexsort_args *args, const lanesort_exec *exec,
                                                size_t *size_out) {
    api_call call;
    lanesort_status status = read_call(&call, args, exec);
    if (status == LANESORT_OK) status = call_workspace_size(&call, size_out);
    call_release(&call);
    return status;
}
