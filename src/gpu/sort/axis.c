#include "gpu/sort/axis.h"

#include "gpu/sort/rows.h"
#include "gpu/transpose/transpose.h"

// Until the rows are transposed back, the outputs are free to hold the second copy that passes need.
static item_columns outputs_as_scratch(const sort_task *arrays, const sort_task *rows) {
    item_columns lent = {
        column_of(arrays->target.keys.base, rows->length, rows->order.width),
        arrays->indices.base
            ? column_of(arrays->indices.base, rows->length, rows->indices.width)
            : column_of(arrays->target.values.base, rows->length, arrays->target.values.width),
    };
    if (!lent.keys.base && arrays->indices.width >= rows->indices.width + rows->order.width) {
        lent.keys = column_of(arrays->indices.base + rows->rows * rows->indices.row_stride, rows->length,
                              rows->order.width);
    }
    return lent;
}

void sort_axis(gpu_plan *plan, const sort_task *arrays, const sort_job *job) {
    sort_task rows = {.order = job->order, .rows = job->rows * job->inner, .length = job->length};
    rows.source.keys = take_column(plan, &rows, job->order.width);
    rows.source.values = take_column(plan, &rows, arrays->source.values.width);
    rows.target = rows.source;
    if (arrays->indices.base)
        rows.indices =
            take_column(plan, &rows, carried_index_width(plan, job->length, arrays->indices.width));
    rows.lent = outputs_as_scratch(arrays, &rows);

    transpose(plan, arrays->source.keys, rows.source.keys, job->rows, job->length, job->inner);
    transpose(plan, arrays->source.values, rows.source.values, job->rows, job->length, job->inner);
    sort_rows(plan, &rows, job->algorithm);
    transpose(plan, rows.target.keys, arrays->target.keys, job->rows, job->inner, job->length);
    transpose(plan, rows.target.values, arrays->target.values, job->rows, job->inner, job->length);
    transpose(plan, rows.indices, arrays->indices, job->rows, job->inner, job->length);
}
