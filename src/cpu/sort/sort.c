// Plans the workspace, and spreads a job's segments over threads: many short ones each go to one thread, and
// a few long ones each to all threads in turn.
#include "cpu/sort/sort.h"

#include "cpu/cpu.h"
#include "cpu/sort/axis.h"
#include "cpu/sort/choose.h"

// With fewer segments than this for each thread, the last ones would leave threads idle.
enum { SEGMENTS_PER_THREAD = 4 };

typedef struct plan {
    const sort_job *job;
    cpu_team team;
    char *buffer;
    size_t buffer_width;
    size_t slots;        // rows that the buffer and the stage can serve at once
    row_stage stage;     // for an inner axis
    size_t batch;        // rows or (with offsets) elements in one task
    size_t team_length;  // with offsets: a segment this long is left to the team
} plan;

static void sort_rows(const plan *self, cpu_team team, size_t slot, size_t first, size_t end) {
    const sort_job *job = self->job;
    char *buffer = self->buffer + slot * job->length * self->buffer_width;
    if (job->inner > 1) cpu_sort_inner_rows(&self->stage, slot, first, end, team, buffer);
    segment row = segment_for(job, team, buffer);
    for (size_t i = first; job->inner == 1 && i < end && !team.call->stopped; i++) {
        cpu_sort_segment(segment_at(&row, i * job->in_stride, i * job->out_stride, job->length));
    }
}

static void sort_row_batch(void *context, size_t batch, size_t thread) {
    const plan *self = context;
    const size_t first = batch * self->batch;
    const size_t end = min_of(first + self->batch, self->job->rows * self->job->inner);
    sort_rows(self, team_part(self->team, thread, 1), thread, first, end);
}

static void sort_all_rows(plan *self) {
    const sort_job *job = self->job;
    const size_t rows = job->rows * job->inner;
    const cpu_team together = team_for(self->team, job->length);
    const size_t apart = min_of(self->team.threads, self->slots);
    if (together.threads > apart || (together.threads == apart && rows < SEGMENTS_PER_THREAD * apart)) {
        sort_rows(self, together, 0, 0, rows);
        return;
    }
    const size_t group = max_of(self->stage.group, 1);
    self->batch =
        group * divide_up(together.call->tuning->keys_per_thread, SEGMENTS_PER_THREAD * group * job->length);
    cpu_team_run(team_part(self->team, 0, apart), divide_up(rows, self->batch), sort_row_batch, self);
}

static size_t offset_at(const sort_job *job, size_t i) {
    return element_load(job->offsets, i, job->offset_width);
}

static void run_on_range(segment *range, size_t start, size_t end, void (*run)(const segment *)) {
    range->first_index = range->job->indices_out ? start : 0;
    if (start < end && !range->keys.team.call->stopped) run(segment_at(range, start, start, end - start));
}

static void run_together(const plan *self, size_t start, size_t end, void (*run)(const segment *)) {
    segment range = segment_for(self->job, team_for(self->team, end - start), self->buffer);
    run_on_range(&range, start, end, run);
}

static void keep_in_place(const segment *range) { cpu_move_all(range, false); }

// A batch is the segments that start in one range of elements. They take turns in the part of the buffer that
// lies at their own elements.
static void sort_ragged_batch(void *context, size_t batch, size_t thread) {
    const plan *self = context;
    const sort_job *job = self->job;
    const size_t from = offset_at(job, 0) + batch * self->batch;
    size_t i = lower_bound(job->offsets, job->segments, job->offset_width, from);
    segment range = segment_for(job, team_part(self->team, thread, 1),
                                self->buffer + offset_at(job, i) * self->buffer_width);
    for (; i < job->segments && offset_at(job, i) < from + self->batch; i++) {
        const size_t start = offset_at(job, i), end = offset_at(job, i + 1);
        if (end - start < self->team_length) run_on_range(&range, start, end, cpu_sort_segment);
    }
}

static void sort_all_ragged(plan *self) {
    const sort_job *job = self->job;
    const size_t first = job->segments ? offset_at(job, 0) : 0;
    const size_t last = job->segments ? offset_at(job, job->segments) : 0;
    run_together(self, 0, first, keep_in_place);
    run_together(self, last, job->length, keep_in_place);

    const cpu_team team = team_for(self->team, last - first);
    const size_t keys_per_thread = team.call->tuning->keys_per_thread;
    self->team_length = max_of((last - first) / (SEGMENTS_PER_THREAD * team.threads), 2 * keys_per_thread);
    self->batch = divide_up(keys_per_thread, SEGMENTS_PER_THREAD);
    cpu_team_run(team, divide_up(last - first, self->batch), sort_ragged_batch, self);
    for (size_t i = 0; i < job->segments; i++) {
        const size_t start = offset_at(job, i), end = offset_at(job, i + 1);
        if (end - start >= self->team_length) run_together(self, start, end, cpu_sort_segment);
    }
}

void cpu_run_sort(cpu_call *call, const sort_job *job, arena *workspace) {
    const size_t used = workspace->used, rows = job->rows * job->inner;

    // The threads' scratch must keep the workspace within one copy of the items plus 10% and 4 MB.
    const size_t item_width = job->order.width + (job->indices_out ? 4 : 0);
    const size_t budget = (3 << 20) + rows * job->length * item_width / 12;
    const size_t scratch_size = arena_round(cpu_scratch_size(job, call->tuning));
    const size_t most_threads = min_of(cpu_most_threads(call, rows * job->length), budget / scratch_size);
    const cpu_scratch scratch = {arena_take(workspace, most_threads * scratch_size), scratch_size};

    // A staged row takes up to twice its size, so only half of them may be staged at once.
    plan self = {.job = job, .slots = min_of(most_threads, job->inner > 1 ? rows / 2 : rows)};
    if (job->inner > 1) self.stage = cpu_plan_row_stage(job, self.slots, workspace);
    self.buffer_width = cpu_buffer_width(job, call->tuning);
    self.buffer = arena_take(workspace, self.slots * job->length * self.buffer_width);
    if (!workspace->counting) {
        self.team = cpu_form_team(call, most_threads);
        self.team.scratch = scratch;
        job->offsets ? sort_all_ragged(&self) : sort_all_rows(&self);
    }
    workspace->used = used;
}

lanesort_status cpu_sort(const sort_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    cpu_run_sort(&call, job, workspace);
    return cpu_end(&call);
}
