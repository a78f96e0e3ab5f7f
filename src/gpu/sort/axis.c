#include "gpu/sort/axis.h"

#include "gpu/sort/rows.h"

enum { TRANSPOSE_THREADS = 256, TRANSPOSE_TILE_SIZE = 1 << 14, TRANSPOSE_MAX_BITS = 12 };

// The tile is square unless a side of the array is short. Then it grows along the other, and then over
// batches.
void transpose(gpu_plan *plan, column source, column target, uint64_t batches, uint64_t height,
               uint64_t width) {
    if (!source.base || !target.base) return;
    const uint32_t bits =
        (uint32_t)min_of(TRANSPOSE_MAX_BITS, bit_length(TRANSPOSE_TILE_SIZE / source.width - 1));
    const uint32_t height_bits = bit_length(height - 1), width_bits = bit_length(width - 1);
    transpose_params params = {
        .source = source, .target = target, .batches = batches, .height = height, .width = width};
    params.x_bits = (uint32_t)min_of(width_bits, bits - min_of(height_bits, bits / 2));
    params.y_bits = (uint32_t)min_of(height_bits, bits - params.x_bits);
    params.batch_bits = bits - params.x_bits - params.y_bits;
    const uint64_t tiles = divide_up(batches, 1u << params.batch_bits) *
                           divide_up(height, 1u << params.y_bits) * divide_up(width, 1u << params.x_bits);
    const uint32_t padded_slots = (1u << bits) + (1u << bits) / WARP_THREADS;
    plan_launch(plan, KERNEL_transpose, (block_shape){TRANSPOSE_THREADS, padded_slots * source.width}, tiles,
                &params);
}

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
