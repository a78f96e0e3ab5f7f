// Plans the workspace, and spreads a job's segments over threads: many short ones each go to one thread, and
// a few long ones each to all threads in turn.
#include "cpu.h"
#include "segment.h"

enum {
    // With fewer segments than this for each thread, the last ones would leave threads idle.
    SEGMENTS_PER_THREAD = 4,
    MAX_SPARE_SIZE = 1 << 30,
};

typedef struct plan {
    const sort_job *job;
    cpu_team team;
    char *buffer;
    size_t buffer_width;
    size_t slots;        // lanes or rows that the buffer and the stage can serve at once
    lane_stage stage;    // for an axis
    size_t batch;        // rows, lanes or (with offsets) elements in one task
    size_t team_length;  // with offsets: a segment this long is left to the team
} plan;

cpu_tuning cpu_default_tuning(void) {
    cpu_tuning tuning = {
        .kernels = cpu_portable_kernels(),
        .short_bytes = 256 << 10,  // the words and their copy fit L2
        .bucket_bytes = 128 << 10,
        .keys_per_thread = 1 << 16,  // a few hundred microseconds, against tens to start a thread
    };
#ifdef LANESORT_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) tuning.kernels = cpu_avx2_kernels();
#endif
    return tuning;
}

// ---- Scratch ----

static size_t bins_size(size_t spare_size) {
    return arena_round(min_of(spare_size / 4, 1 << MAX_BIN_BITS) * sizeof(uint32_t));
}

static size_t pending_size(size_t spare_size) {
    return arena_round((spare_size / 4 / MIN_WINDOW + 1) * sizeof(word_range));
}

static size_t scratch_size(size_t spare_size) {
    return arena_round(spare_size) + bins_size(spare_size) + pending_size(spare_size);
}

// Takes the threads' scratch, and lowers `*most_threads` to as many as can have some. One pool is taken for
// that many, and is then divided among those that the job gets.
static cpu_team take_team(const sort_job *job, size_t *most_threads, bool ask_cores, const cpu_tuning *tuning,
                          arena *workspace) {
    const size_t item_width = job->order.width + (job->indices_out ? 4 : 0);
    const size_t budget = (3 << 20) + job->rows * job->inner * job->length * item_width / 12;
    const size_t least_spare = cpu_spare_size(job, tuning);
    const size_t least = scratch_size(least_spare);
    *most_threads = min_of(*most_threads, budget / least);

    // Room beyond the least lets a crowded bucket be finished without splitting it first.
    const size_t extra = job->order.width >= 4 ? job->length * item_width / 16 : 0;
    const size_t pool_size = min_of(*most_threads * least + extra, budget);
    word_scratch *scratch = arena_take(workspace, *most_threads * sizeof *scratch);
    char *pool = arena_take(workspace, pool_size);
    cpu_team team = {.tuning = tuning, .threads = *most_threads, .scratch = scratch};
    if (workspace->counting) return team;

    if (ask_cores && team.threads > 1) team.threads = min_of(team.threads, cpu_core_count());
    const size_t share = pool_size / team.threads / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    size_t spare_size = min_of(least_spare + (share - least) / 8 * 7, MAX_SPARE_SIZE);
    if (scratch_size(spare_size) > share) spare_size = least_spare;
    for (size_t thread = 0; thread < team.threads; thread++) {
        arena own = arena_over(pool + thread * share);
        scratch[thread].spare_size = spare_size;
        scratch[thread].spare = arena_take(&own, spare_size);
        scratch[thread].bins = arena_take(&own, bins_size(spare_size));
        scratch[thread].pending = arena_take(&own, pending_size(spare_size));
    }
    return team;
}

// As much of the team as `length` keys are worth.
static cpu_team team_for(const plan *self, size_t length) {
    cpu_team team = self->team;
    team.threads = max_of(min_of(team.threads, length / team.tuning->keys_per_thread), 1);
    return team;
}

static cpu_team team_of_one(const plan *self, size_t thread) {
    return (cpu_team){.tuning = self->team.tuning, .threads = 1, .scratch = &self->team.scratch[thread]};
}

// ---- Rows and lanes ----

static void sort_lanes(const plan *self, cpu_team team, size_t slot, size_t first, size_t end) {
    const sort_job *job = self->job;
    segment row = {.job = job,
                   .length = job->length,
                   .team = team,
                   .buffer = self->buffer + slot * job->length * self->buffer_width};
    if (job->inner > 1) {
        cpu_sort_lanes(&row, &self->stage, slot, first, end);
        return;
    }
    for (size_t i = first; i < end; i++) {
        row.in = i * job->in_stride;
        row.out = i * job->out_stride;
        cpu_sort_segment(&row);
    }
}

static void sort_lane_batch(void *context, size_t batch, size_t thread) {
    const plan *self = context;
    const size_t first = batch * self->batch;
    const size_t end = min_of(first + self->batch, self->job->rows * self->job->inner);
    sort_lanes(self, team_of_one(self, thread), thread, first, end);
}

static void sort_all_lanes(plan *self) {
    const sort_job *job = self->job;
    const size_t lanes = job->rows * job->inner;
    const cpu_team together = team_for(self, job->length);
    const size_t apart = min_of(self->team.threads, self->slots);
    if (together.threads > apart || (together.threads == apart && lanes < SEGMENTS_PER_THREAD * apart)) {
        sort_lanes(self, together, 0, 0, lanes);
        return;
    }
    const size_t group = max_of(self->stage.group, 1);
    self->batch =
        group * divide_up(self->team.tuning->keys_per_thread, SEGMENTS_PER_THREAD * group * job->length);
    cpu_run_tasks(apart, divide_up(lanes, self->batch), sort_lane_batch, self);
}

// ---- Ragged segments ----

static size_t offset_at(const sort_job *job, size_t i) {
    return element_load(job->offsets, i, job->offset_width);
}

static segment ragged(const plan *self, size_t start, size_t end, cpu_team team) {
    return (segment){.job = self->job,
                     .in = start,
                     .out = start,
                     .length = end - start,
                     .first_index = self->job->indices_out ? start : 0,
                     .team = team,
                     .buffer = self->buffer};
}

// A batch is the segments that start in one stretch of elements. They take turns in the part of the buffer
// that lies at their own elements.
static void sort_ragged_batch(void *context, size_t batch, size_t thread) {
    const plan *self = context;
    const sort_job *job = self->job;
    const size_t from = offset_at(job, 0) + batch * self->batch;
    size_t i = lower_bound(job->offsets, job->segments, job->offset_width, from);
    char *buffer = self->buffer + offset_at(job, i) * self->buffer_width;
    for (; i < job->segments && offset_at(job, i) < from + self->batch; i++) {
        segment part = ragged(self, offset_at(job, i), offset_at(job, i + 1), team_of_one(self, thread));
        part.buffer = buffer;
        if (part.length && part.length < self->team_length) cpu_sort_segment(&part);
    }
}

static void keep_in_place(const plan *self, size_t start, size_t end) {
    const segment outside = ragged(self, start, end, team_for(self, end - start));
    cpu_move_all(&outside, false);
}

static void sort_all_ragged(plan *self) {
    const sort_job *job = self->job;
    const size_t first = job->segments ? offset_at(job, 0) : 0;
    const size_t last = job->segments ? offset_at(job, job->segments) : 0;
    keep_in_place(self, 0, first);
    keep_in_place(self, last, job->length);

    const size_t threads = team_for(self, last - first).threads;
    const size_t keys_per_thread = self->team.tuning->keys_per_thread;
    self->team_length = max_of((last - first) / (SEGMENTS_PER_THREAD * threads), 2 * keys_per_thread);
    self->batch = divide_up(keys_per_thread, SEGMENTS_PER_THREAD);
    cpu_run_tasks(threads, divide_up(last - first, self->batch), sort_ragged_batch, self);
    for (size_t i = 0; i < job->segments; i++) {
        const size_t start = offset_at(job, i);
        const size_t end = offset_at(job, i + 1);
        if (end - start < self->team_length) continue;
        const segment part = ragged(self, start, end, team_for(self, end - start));
        cpu_sort_segment(&part);
    }
}

void cpu_sort_tuned(const sort_job *job, uint32_t threads, const cpu_tuning *tuning, arena *workspace) {
    const size_t lanes = job->rows * job->inner;
    size_t most_threads = most_threads_for(tuning, lanes * job->length, threads);
    plan self = {.job = job};
    self.team = take_team(job, &most_threads, threads == 0, tuning, workspace);

    // A staged lane takes up to twice its size, so only half of them may be staged at once.
    self.slots = min_of(most_threads, job->inner > 1 ? lanes / 2 : lanes);
    if (job->inner > 1) self.stage = cpu_plan_lane_stage(job, self.slots, workspace);
    self.buffer_width = cpu_buffer_width(job, tuning);
    self.buffer = arena_take(workspace, self.slots * job->length * self.buffer_width);
    if (workspace->counting) return;
    job->offsets ? sort_all_ragged(&self) : sort_all_lanes(&self);
}

lanesort_status cpu_sort(const sort_job *job, const lanesort_exec *exec, arena *workspace) {
    const cpu_tuning tuning = cpu_default_tuning();
    cpu_sort_tuned(job, exec->threads, &tuning, workspace);
    return LANESORT_OK;
}
