// Sorts strided lanes by way of contiguous copies. Neighbouring lanes share cache lines, so they are copied
// together.
#include "segment.h"

enum {
    MAX_GROUP = 16,
    TILE_LENGTH = 64,  // elements of each lane that are copied before the next lane's, while their lines last
};

lane_stage cpu_plan_lane_stage(const sort_job *job, size_t slots, arena *workspace) {
    // Groups of several lanes stage a quarter of the array at most.
    const size_t group = max_of(min_of(job->rows * job->inner / (4 * slots), MAX_GROUP), 1);
    const size_t elements = slots * group * job->length;
    lane_stage stage = {.job = *job, .group = group};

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

typedef enum direction { TO_STAGE, FROM_STAGE } direction;

// Neighbouring lanes of one row.
typedef struct lane_group {
    const sort_job *job;
    size_t row, first_lane, count;
    size_t staged;  // the first element in the stage's arrays
} lane_group;

static void copy_lanes(const lane_group *group, direction way, void *to, const void *from, size_t width) {
    const sort_job *job = group->job;
    const size_t first =
        group->row * (way == TO_STAGE ? job->in_stride : job->out_stride) + group->first_lane;
    // A copy runs along the lanes, or across them if that is longer.
    const bool across = job->length < group->count;
    const ptrdiff_t stage_step = (ptrdiff_t)((across ? job->length : 1) * width);
    const ptrdiff_t array_step = (ptrdiff_t)((across ? 1 : job->inner) * width);
    for (size_t start = 0; start < job->length; start += across ? 1 : TILE_LENGTH) {
        const size_t count = across ? group->count : min_of(TILE_LENGTH, job->length - start);
        for (size_t lane = 0; lane < (across ? 1 : group->count); lane++) {
            const size_t in_array = (first + start * job->inner + lane) * width;
            const size_t in_stage = (group->staged + lane * job->length + start) * width;
            if (way == TO_STAGE) {
                cpu_copy_strided((char *)to + in_stage, stage_step, (const char *)from + in_array, array_step,
                                 count, width);
            } else {
                cpu_copy_strided((char *)to + in_array, array_step, (const char *)from + in_stage, stage_step,
                                 count, width);
            }
        }
    }
}

static void sort_group(const segment *worker, const lane_stage *stage, const lane_group *group) {
    const sort_job *job = group->job;
    const sort_job *staged = &stage->job;
    copy_lanes(group, TO_STAGE, stage->keys, job->keys, job->order.width);
    for (size_t i = 0; i < job->payload_count; i++) {
        copy_lanes(group, TO_STAGE, staged->payloads[i].out, job->payloads[i].in, job->payloads[i].width);
    }
    segment lane = *worker;
    lane.job = staged;
    for (size_t i = 0; i < group->count; i++) {
        lane.in = lane.out = group->staged + i * job->length;
        cpu_sort_segment(&lane);
    }
    for (size_t i = 0; i < moved_array_count(job); i++) {
        const sort_payload array = moved_array(job, i);
        copy_lanes(group, FROM_STAGE, array.out, moved_array(staged, i).out, array.width);
    }
    if (job->indices_out) {
        copy_lanes(group, FROM_STAGE, job->indices_out, staged->indices_out, job->index_width);
    }
}

void cpu_sort_lanes(const segment *worker, const lane_stage *stage, size_t slot, size_t first, size_t end) {
    const sort_job *job = worker->job;
    lane_group group = {.job = job, .staged = slot * stage->group * job->length};
    for (size_t lane = first; lane < end; lane += group.count) {
        group.row = lane / job->inner;
        group.first_lane = lane % job->inner;
        group.count = min_of(min_of(stage->group, end - lane), job->inner - group.first_lane);
        sort_group(worker, stage, &group);
    }
}
