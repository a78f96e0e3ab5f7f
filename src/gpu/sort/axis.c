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

// Some columns that are sorted together: whole matrices, or neighbouring columns of one.
typedef struct band {
    uint64_t matrices, columns;
} band;

static uint64_t even_share(uint64_t total, uint64_t most) { return divide_up(total, divide_up(total, most)); }

// Without indices all go at once, since the scratch is then no more than the indices would take.
static band choose_band(const gpu_plan *plan, const sort_task *arrays, const sort_job *job,
                        uint32_t index_width) {
    const band whole = {job->rows, job->inner};
    if (!index_width || job->length > plan->tuning->axis_band_length) return whole;
    const uint64_t read = arrays->source.keys.width + arrays->source.values.width;
    const uint64_t written = arrays->target.keys.width + arrays->target.values.width + arrays->indices.width;
    const uint64_t size =
        max_of(element_count(sort_input_shape(job)) * (read + written) / plan->tuning->axis_band_divisor,
               plan->tuning->axis_band_size);
    // With whole warps of columns, no two bands share a sector of an aligned line.
    const uint64_t warps = max_of(size / (job->length * (read + index_width) * WARP_THREADS), 1);
    if (warps * WARP_THREADS >= job->inner)
        return (band){even_share(job->rows, warps * WARP_THREADS / job->inner), job->inner};
    return (band){1, even_share(divide_up(job->inner, WARP_THREADS), warps) * WARP_THREADS};
}

static column from_element(column array, uint64_t first) {
    if (array.base) array.base += first * array.width;
    return array;
}

// `first` is the band's first element in the arrays.
static void sort_band(gpu_plan *plan, const sort_task *arrays, const sort_job *job, sort_task rows, band part,
                      uint64_t first) {
    const transposition there = {
        .sources = {from_element(arrays->source.keys, first), from_element(arrays->source.values, first)},
        .targets = {rows.source.keys, rows.source.values},
        .batches = part.matrices,
        .height = job->length,
        .width = part.columns,
        .source_pitch = job->inner,
        .target_pitch = job->length,
        .sources_are_ready = first > 0,
    };
    const transposition back = {
        .sources = {rows.target.keys, rows.target.values, rows.indices},
        .targets = {from_element(arrays->target.keys, first), from_element(arrays->target.values, first),
                    from_element(arrays->indices, first)},
        .batches = part.matrices,
        .height = part.columns,
        .width = job->length,
        .source_pitch = job->length,
        .target_pitch = job->inner,
    };
    const size_t used = plan->workspace->used;
    rows.rows = part.matrices * part.columns;
    transpose_all(plan, &there);
    sort_rows(plan, &rows, job->algorithm);
    transpose_all(plan, &back);
    plan->workspace->used = used;
}

void sort_axis(gpu_plan *plan, const sort_task *arrays, const sort_job *job) {
    const uint32_t index_width =
        arrays->indices.base ? carried_index_width(plan, job->length, arrays->indices.width) : 0;
    const band most = choose_band(plan, arrays, job, index_width);
    sort_task rows = {.order = job->order, .rows = most.matrices * most.columns, .length = job->length};
    rows.source.keys = take_column(plan, &rows, job->order.width);
    rows.source.values = take_column(plan, &rows, arrays->source.values.width);
    rows.target = rows.source;
    rows.indices = take_column(plan, &rows, index_width);
    if (rows.rows == job->rows * job->inner) rows.lent = outputs_as_scratch(arrays, &rows);

    for (uint64_t matrix = 0; matrix < job->rows; matrix += most.matrices) {
        for (uint64_t x = 0; x < job->inner; x += most.columns) {
            const band part = {min_of(most.matrices, job->rows - matrix),
                               min_of(most.columns, job->inner - x)};
            sort_band(plan, arrays, job, rows, part, matrix * job->length * job->inner + x);
        }
    }
}
