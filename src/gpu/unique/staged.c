#include <stdlib.h>

#include "core/error.h"
#include "gpu/lexsort/lexsort.h"
#include "gpu/runtime/staging.h"
#include "gpu/unique/unique.h"

lanesort_status staged_unique(const unique_job *job, gpu_queue *queue, arena *workspace) {
    const key_rows *rows = &job->rows;
    const group_outputs *out = &job->out;
    const uint32_t key_width = rows->first.order.width, width = out->index_width;
    const array_shape matrix = {rows->count, rows->columns, 1, rows->first.stride / key_width};
    const array_shape elements = flat_shape(rows->count), groups = flat_shape(out->capacity),
                      offsets = flat_shape(out->capacity + 1),
                      keys = flat_shape(out->capacity * rows->columns);

    staging copies = {.queue = queue, .workspace = workspace};
    unique_job staged = *job;
    group_outputs *twins = &staged.out;
    staged.rows.first.keys = stage_input(&copies, rows->first.keys, matrix, key_width);
    staged.rows.first.stride = rows->columns * key_width;
    twins->padded = true;  // they are copied back whole, and must not carry stale device memory
    twins->count = stage_output(&copies, out->count, flat_shape(1), sizeof *out->count);
    twins->keys = stage_output(&copies, out->keys, keys, key_width);
    twins->counts = stage_output(&copies, out->counts, groups, width);
    twins->first_indices = stage_output(&copies, out->first_indices, groups, width);
    twins->offsets = stage_output(&copies, out->offsets, offsets, width);
    twins->inverse = stage_output(&copies, out->inverse, elements, width);
    twins->indices = stage_output(&copies, out->indices, elements, width);

    if (copies.status == LANESORT_OK) copies.status = device_unique(&staged, queue, workspace);

    return_output(&copies, out->count, twins->count, flat_shape(1), sizeof *out->count);
    return_output(&copies, out->keys, twins->keys, keys, key_width);
    return_output(&copies, out->counts, twins->counts, groups, width);
    return_output(&copies, out->first_indices, twins->first_indices, groups, width);
    return_output(&copies, out->offsets, twins->offsets, offsets, width);
    return_output(&copies, out->inverse, twins->inverse, elements, width);
    return_output(&copies, out->indices, twins->indices, elements, width);
    return copies.status;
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
