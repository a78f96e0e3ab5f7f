#include "cpu/sort/axis.h"

#include "cpu/copy.h"
#include "cpu/sort/choose.h"

enum {
    MAX_GROUP = 16,    // neighbouring rows share cache lines, and so many of 4 bytes fill one
    TILE_LENGTH = 64,  // elements of each row that are copied before the next row's, while their lines last
};

row_stage cpu_plan_row_stage(const sort_job *job, size_t slots, arena *workspace) {
    // Groups of several rows stage a quarter of the array at most.
    const size_t group = max_of(min_of(job->rows * job->inner / (4 * slots), MAX_GROUP), 1);
    const size_t elements = slots * group * job->length;
    row_stage stage = {.source = job, .job = *job, .group = group};

    stage.keys = arena_take(workspace, elements * job->order.width);
    stage.job.keys = stage.keys;
    if (job->keys_out) stage.job.keys_out = stage.keys;
    if (job->indices_out) stage.job.indices_out = arena_take(workspace, elements * job->index_width);
    sort_payload *payloads = arena_take(workspace, job->payload_count * sizeof *payloads);
    for (size_t i = 0; i < job->payload_count; i++) {
        const size_t width = job->payloads[i].width;
        void *copy = arena_take(workspace, elements * width);
        if (!workspace->counting) payloads[i] = (sort_payload){copy, copy, width};
    }
    stage.job.payloads = payloads;
    return stage;
}

// Neighbouring rows of one outer index.
typedef struct row_group {
    const sort_job *job;
    cpu_call *call;
    size_t outer, first_row, count;
    size_t staged;  // the first element in the stage's arrays
} row_group;

static void copy_rows(const row_group *group, bool to_stage, void *to, const void *from, size_t width) {
    const sort_job *job = group->job;
    const size_t first = group->outer * (to_stage ? job->in_stride : job->out_stride) + group->first_row;
    // A copy runs along the rows, or across them if that is longer.
    const bool across = job->length < group->count;
    const ptrdiff_t stage_step = (ptrdiff_t)((across ? job->length : 1) * width);
    const ptrdiff_t array_step = (ptrdiff_t)((across ? 1 : job->inner) * width);
    for (size_t start = 0; start < job->length; start += across ? 1 : TILE_LENGTH) {
        const size_t count = across ? group->count : min_of(TILE_LENGTH, job->length - start);
        if (count == TILE_LENGTH && cpu_stops(group->call, count * group->count)) return;
        for (size_t row = 0; row < (across ? 1 : group->count); row++) {
            const size_t in_array = (first + start * job->inner + row) * width;
            const size_t in_stage = (group->staged + row * job->length + start) * width;
            cpu_copy_strided((char *)to + (to_stage ? in_stage : in_array),
                             to_stage ? stage_step : array_step,
                             (const char *)from + (to_stage ? in_array : in_stage),
                             to_stage ? array_step : stage_step, count, width);
        }
    }
}

void cpu_sort_inner_rows(const row_stage *stage, size_t slot, size_t first, size_t end, cpu_team team,
                         char *buffer) {
    const sort_job *job = stage->source, *staged = &stage->job;
    row_group group = {.job = job, .call = team.call, .staged = slot * stage->group * job->length};
    segment copy = segment_for(staged, team, buffer);
    for (size_t row = first; row < end; row += group.count) {
        group.outer = row / job->inner;
        group.first_row = row % job->inner;
        group.count = min_of(min_of(stage->group, end - row), job->inner - group.first_row);
        copy_rows(&group, true, stage->keys, job->keys, job->order.width);
        for (size_t i = 0; i < job->payload_count; i++) {
            copy_rows(&group, true, staged->payloads[i].out, job->payloads[i].in, job->payloads[i].width);
        }
        for (size_t i = 0; i < group.count && !team.call->stopped; i++) {
            const size_t start = group.staged + i * job->length;
            cpu_sort_segment(segment_at(&copy, start, start, job->length));
        }
        for (size_t i = 0; i < moved_array_count(job); i++) {
            const sort_payload array = moved_array(job, i);
            copy_rows(&group, false, array.out, moved_array(staged, i).out, array.width);
        }
        if (job->indices_out)
            copy_rows(&group, false, job->indices_out, staged->indices_out, job->index_width);
    }
}
