#include "chunks/schedule.h"

#include "core/arithmetic.h"
#include "core/error.h"

typedef struct schedule {
    const sort_job *job;
    uint64_t capacity;
    const chunk_visitor *visitor;
} schedule;

static lanesort_status visit(const schedule *self, gpu_chunk next) {
    return self->visitor->visit(self->visitor->context, &next);
}

static stripes in_one_piece(uint64_t start) { return (stripes){start, 1, 1}; }

static lanesort_status visit_long_row(const schedule *self, uint64_t in, uint64_t out, uint64_t length,
                                      uint64_t first_index) {
    const run_layout row = run_layout_for(length, self->capacity);
    const uint64_t inner = self->job->inner, step = row.run_length;
    gpu_chunk run = {.kind = CHUNK_RUN, .row = row, .row_out = out};
    for (uint64_t at = 0; at < length; at += step) {
        run.shape = flat_shape(min_of(step, length - at));
        run.in = (stripes){in + at * inner, 1, inner};
        run.out = stripes_of_run(&row, at / step);
        run.first_index = first_index + at;
        RETURN_IF_FAILED(visit(self, run));
    }
    gpu_chunk merge = {.kind = CHUNK_MERGE, .row = row, .row_out = out};
    RETURN_IF_FAILED(self->visitor->cut(self->visitor->context, &run, &merge.cuts));
    for (uint64_t at = 0; at < length; at += step, merge.merge++) {
        merge.shape = flat_shape(min_of(step, length - at));
        merge.out = (stripes){out + at * inner, 1, inner};
        RETURN_IF_FAILED(visit(self, merge));
    }
    return LANESORT_OK;
}

// ---- Rows ----

// A plane is the `inner` rows that interleave along an axis. This takes as many of them at once as fit a
// chunk.
static lanesort_status visit_large_plane(const schedule *self, uint64_t plane) {
    const sort_job *job = self->job;
    const uint64_t in = plane * job->in_stride, out = plane * job->out_stride,
                   step = self->capacity / job->length;
    for (uint64_t row = 0; row < job->inner; row += max_of(step, 1)) {
        const uint64_t rows = min_of(step, job->inner - row);
        RETURN_IF_FAILED(rows ? visit(self, (gpu_chunk){.shape = {1, job->length, rows, job->length * rows},
                                                        .in = {in + row, rows, job->inner},
                                                        .out = {out + row, rows, job->inner}})
                              : visit_long_row(self, in + row, out + row, job->length, 0));
    }
    return LANESORT_OK;
}

static lanesort_status visit_rows(const schedule *self) {
    const sort_job *job = self->job;
    const uint64_t size = job->length * job->inner, step = self->capacity / size;
    for (uint64_t plane = 0; plane < job->rows; plane += max_of(step, 1)) {
        const uint64_t planes = min_of(step, job->rows - plane);
        RETURN_IF_FAILED(
            planes ? visit(self, (gpu_chunk){.shape = {planes, job->length, job->inner, size},
                                             .in = {plane * job->in_stride, size, job->in_stride},
                                             .out = {plane * job->out_stride, size, job->out_stride}})
                   : visit_large_plane(self, plane));
    }
    return LANESORT_OK;
}

// ---- Segments ----

static uint64_t offset_at(const sort_job *job, uint64_t i) {
    return (uint64_t)integer_at(job->offsets, job->offset_width, i);
}

static lanesort_status visit_stretch(const schedule *self, uint64_t start, uint64_t end,
                                     uint64_t first_segment, uint64_t segments) {
    if (start == end) return LANESORT_OK;
    return visit(self, (gpu_chunk){.shape = flat_shape(end - start),
                                   .in = in_one_piece(start),
                                   .out = in_one_piece(start),
                                   .first_index = start,
                                   .has_offsets = true,
                                   .first_segment = first_segment,
                                   .segments = segments});
}

static lanesort_status visit_outside(const schedule *self, uint64_t start, uint64_t end) {
    for (; start < end; start += self->capacity) {
        RETURN_IF_FAILED(visit_stretch(self, start, min_of(start + self->capacity, end), 0, 0));
    }
    return LANESORT_OK;
}

static lanesort_status visit_segments(const schedule *self) {
    const sort_job *job = self->job;
    RETURN_IF_FAILED(visit_outside(self, 0, offset_at(job, 0)));
    for (uint64_t first = 0; first < job->segments;) {
        const uint64_t start = offset_at(job, first);
        const uint64_t most = min_of(job->segments - first, most_segments(self->capacity));
        uint64_t count = 0;
        while (count < most && offset_at(job, first + count + 1) - start <= self->capacity) count++;
        const uint64_t end = offset_at(job, first + max_of(count, 1));
        RETURN_IF_FAILED(count ? visit_stretch(self, start, end, first, count)
                               : visit_long_row(self, start, start, end - start, start));
        first += max_of(count, 1);
    }
    return visit_outside(self, offset_at(job, job->segments), job->length);
}

lanesort_status visit_chunks(const sort_job *job, uint64_t capacity, const chunk_visitor *visitor) {
    const schedule self = {job, capacity, visitor};
    return job->offsets ? visit_segments(&self) : visit_rows(&self);
}
