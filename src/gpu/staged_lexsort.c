#include <stdlib.h>

#include "error.h"
#include "gpu/lexsort.h"
#include "gpu/staging.h"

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
