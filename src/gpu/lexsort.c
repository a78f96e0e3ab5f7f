#include "gpu/lexsort.h"

#include <stdlib.h>

#include "error.h"
#include "gpu/row_order.h"
#include "gpu/staging.h"

lanesort_status device_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace) {
    sort_plan plan = {.queue = queue, .tuning = tuning_for(&queue->limits), .workspace = workspace};
    order_only(&plan, &job->rows, column_of(job->indices_out, job->rows.count, job->index_width),
               (idle_outputs){0});
    return plan.status;
}

lanesort_status staged_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace) {
    const key_rows *rows = &job->rows;
    key_column *columns = calloc(rows->columns + 1, sizeof *columns);  // never a size of 0
    if (!columns)
        return fail(LANESORT_OUT_OF_MEMORY, "no memory for column_count %zu", (size_t)rows->columns);

    staging copies = {.queue = queue, .workspace = workspace};
    for (uint64_t i = 0; i < rows->columns; i++) {
        const key_column *given = &rows->listed[i];
        const uint32_t width = given->order.width;
        const array_shape shape = {rows->count, 1, 1, given->stride / width};
        columns[i] = (key_column){given->order, stage_input(&copies, given->keys, shape, width), width};
    }
    const array_shape indices = flat_shape(rows->count);
    const lexsort_job staged = {
        .rows = {rows->count, rows->columns, columns, columns[0]},
        .indices_out = stage_output(&copies, job->indices_out, indices, job->index_width),
        .index_width = job->index_width};
    if (copies.status == LANESORT_OK) copies.status = device_lexsort(&staged, queue, workspace);
    return_output(&copies, job->indices_out, staged.indices_out, indices, job->index_width);
    free(columns);
    return copies.status;
}
