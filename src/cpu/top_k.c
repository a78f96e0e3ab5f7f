// Cuts each lane into parts, lists the best k keys of each part in input order, and sorts each lane's list.
// Where k is a large share of the length, the list is the whole lane.
#include "cpu.h"
#include "segment.h"

enum {
    SIFTED_SHARE = 8,  // a lane is sifted if it is this many times k long
    PART_SHARE = 256,  // and cut where each part would be this many, since each pays for its first k keys
    MIN_ARRIVALS = 64,
    DIGIT_BITS = 8,
    FEW = 4,  // so small a k is cheaper to keep in order than to find by digits
};

typedef struct candidate {
    uint64_t rank;
    size_t position;
} candidate;

typedef struct selection {
    const top_k_job *job;
    const cpu_kernels *kernels;
    size_t lanes, k;
    size_t parts, part_length;  // of a lane
    size_t listed;              // keys that a part lists, padding included
    char *keys, *positions;     // the lists
    size_t position_width;
    candidate *candidates;  // `capacity` for each thread; NULL if whole lanes are listed
    size_t capacity;
    size_t batch;  // parts or lanes in one task
} selection;

static size_t lane_start(array_shape shape, size_t lane) {
    return lane / shape.inner * shape.stride + lane % shape.inner;
}

static size_t lane_length(const top_k_job *job, size_t lane) {
    return job->lengths ? (size_t)integer_at(job->lengths, job->length_width, lane) : job->in.length;
}

// ---- Sifting ----

// Narrows a range of ranks, a digit at a time, to the rank of the k-th best candidate. Of the candidates with
// that rank, `*ties` are among the best k.
static uint64_t find_cut(const candidate *candidates, size_t count, size_t k, size_t *ties) {
    for (word_span range = {0, UINT64_MAX};;) {
        word_span found = EMPTY_SPAN;
        for (size_t i = 0; i < count; i++) {
            if (span_holds(range, candidates[i].rank)) span_include(&found, candidates[i].rank);
        }
        if (found.min == found.max) {
            *ties = k;
            return found.min;
        }
        const unsigned shift = shift_to_fit(found.max - found.min, DIGIT_BITS);
        size_t counts[1 << DIGIT_BITS] = {0};
        for (size_t i = 0; i < count; i++) {
            if (span_holds(found, candidates[i].rank)) counts[(candidates[i].rank - found.min) >> shift]++;
        }
        uint64_t digit = 0;
        while (counts[digit] < k) k -= counts[digit++];
        range.min = found.min + (digit << shift);
        range.max = range.min + min_of(((uint64_t)1 << shift) - 1, found.max - range.min);
    }
}

// The same for a k of at most FEW.
static uint64_t find_near_cut(const candidate *candidates, size_t count, size_t k, size_t *ties) {
    uint64_t best[FEW];
    for (size_t i = 0; i < FEW; i++) best[i] = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = candidates[i].rank;
        for (size_t j = 0; j < FEW; j++) {
            const uint64_t later = max_of(best[j], rank);
            best[j] = min_of(best[j], rank);
            rank = later;
        }
    }
    *ties = 0;
    for (size_t i = 0; i < k; i++) *ties += best[i] == best[k - 1];
    return best[k - 1];
}

// Leaves the best k candidates, still in input order, and returns the last rank among them.
static uint64_t keep_best(candidate *candidates, size_t count, size_t k) {
    size_t ties = 0, kept = 0;
    const uint64_t cut = (k <= FEW ? find_near_cut : find_cut)(candidates, count, k, &ties);
    for (size_t i = 0; i < count; i++) {
        const bool wins_tie = candidates[i].rank == cut && ties > 0;
        ties -= wins_tie;
        candidates[kept] = candidates[i];
        kept += wins_tie || candidates[i].rank < cut;
    }
    return cut;
}

static void encode_block(const selection *self, const char *lane, size_t start, size_t count, void *ranks) {
    const word_format format = rank_format(&self->job->order);
    const size_t width = self->job->order.width, step = self->job->in.inner * width;
    const char *keys = lane + start * step;
    BLOCK_ALIGNED char dense[BLOCK_LENGTH * sizeof(uint64_t)];
    if (step != width) {
        cpu_copy_strided(dense, (ptrdiff_t)width, keys, (ptrdiff_t)step, count, width);
        keys = dense;
    }
    (void)self->kernels->encode(&format, keys, count, 0, ranks);
}

// Finds the best k of positions [start, end), or all of them, and returns their number.
static size_t sift(const selection *self, const char *lane, size_t start, size_t end, candidate *candidates) {
    const size_t width = rank_format(&self->job->order).width;
    size_t count = 0;
    uint64_t limit = UINT64_MAX;  // the last rank that can still win
    for (; start < end; start += BLOCK_LENGTH) {
        const size_t length = min_of(BLOCK_LENGTH, end - start);
        BLOCK_ALIGNED char ranks[BLOCK_LENGTH * sizeof(uint64_t)];
        encode_block(self, lane, start, length, ranks);
        if (self->kernels->find_span(ranks, length, width).min > limit) continue;
        for (size_t i = 0; i < length; i++) {
            const uint64_t rank = element_load(ranks, i, width);
            if (rank > limit) continue;
            candidates[count++] = (candidate){rank, start + i};
            if (count < self->capacity) continue;
            const uint64_t cut = keep_best(candidates, count, self->k);
            if (cut == 0) return self->k;
            limit = cut - 1;  // a later key loses a tie
            count = self->k;
        }
    }
    if (count > self->k) (void)keep_best(candidates, count, self->k);
    return min_of(count, self->k);
}

// ---- Lists ----

// Only a lane's last parts can be short, so no padding precedes a true key.
static void list_part(const selection *self, size_t part, candidate *candidates) {
    const top_k_job *job = self->job;
    const size_t width = job->order.width, lane = part / self->parts, first = part * self->listed;
    const char *keys = (const char *)job->keys + lane_start(job->in, lane) * width;
    const size_t start = part % self->parts * self->part_length;
    const size_t end = min_of(start + self->part_length, lane_length(job, lane));
    const size_t count = candidates ? sift(self, keys, start, end, candidates) : end;
    const uint64_t padding = last_key(&job->order);
    for (size_t i = 0; i < self->listed; i++) {
        const size_t position = candidates && i < count ? candidates[i].position : i;
        element_store(self->keys, first + i, width,
                      i < count ? element_load(keys, position * job->in.inner, width) : padding);
        if (self->positions) element_store(self->positions, first + i, self->position_width, position);
    }
}

static void list_batch(void *context, size_t batch, size_t thread) {
    const selection *self = context;
    candidate *candidates = self->candidates ? self->candidates + thread * self->capacity : NULL;
    const size_t end = min_of((batch + 1) * self->batch, self->lanes * self->parts);
    for (size_t part = batch * self->batch; part < end; part++) list_part(self, part, candidates);
}

static void sort_lists(const selection *self, const lanesort_exec *exec, arena *workspace) {
    const size_t length = self->parts * self->listed;
    const sort_payload positions = {self->positions, self->positions, self->position_width};
    const sort_job lists = {.order = self->job->order,
                            .rows = self->lanes,
                            .length = length,
                            .inner = 1,
                            .in_stride = length,
                            .out_stride = length,
                            .keys = self->keys,
                            .keys_out = self->keys,
                            .index_width = sizeof(uint64_t),
                            .payloads = &positions,
                            .payload_count = self->positions != NULL};
    cpu_sort(&lists, exec, workspace);
}

static void write_lane(const selection *self, size_t lane) {
    const top_k_job *job = self->job;
    const size_t width = job->order.width, length = lane_length(job, lane);
    const size_t first = lane * self->parts * self->listed;
    for (size_t i = 0, place = lane_start(job->out, lane); i < self->k; i++, place += job->out.inner) {
        if (job->keys_out) {
            element_store(job->keys_out, place, width,
                          i < length ? element_load(self->keys, first + i, width) : 0);
        }
        if (job->indices_out) {
            element_store(
                job->indices_out, place, job->index_width,
                i < length ? element_load(self->positions, first + i, self->position_width) : UINT64_MAX);
        }
    }
}

static void write_batch(void *context, size_t batch, size_t thread) {
    (void)thread;
    const selection *self = context;
    const size_t end = min_of((batch + 1) * self->batch, self->lanes);
    for (size_t lane = batch * self->batch; lane < end; lane++) write_lane(self, lane);
}

lanesort_status cpu_top_k(const top_k_job *job, const lanesort_exec *exec, arena *workspace) {
    const cpu_tuning tuning = cpu_default_tuning();
    const size_t length = job->in.length, k = job->out.length, lanes = job->in.rows * job->in.inner;
    size_t team = most_threads_for(&tuning, lanes * length, exec->threads);
    selection self = {.job = job, .kernels = tuning.kernels, .lanes = lanes, .k = k};
    self.parts = max_of(min_of(divide_up(team, lanes), length / k / PART_SHARE), 1);
    self.part_length = divide_up(length, self.parts);
    team = min_of(team, lanes * self.parts);

    const bool sifts = length / k >= SIFTED_SHARE;
    self.listed = sifts ? k : length;
    self.position_width = length <= UINT32_MAX ? 4 : 8;
    const size_t entries = lanes * self.parts * self.listed;
    self.keys = arena_take(workspace, entries * job->order.width);
    if (job->indices_out) self.positions = arena_take(workspace, entries * self.position_width);
    const size_t before_scratch = workspace->used;
    self.capacity = k + max_of(k, MIN_ARRIVALS);
    if (sifts) self.candidates = arena_take(workspace, team * self.capacity * sizeof(candidate));

    if (!exec->threads && team > 1) team = min_of(team, cpu_core_count());
    self.batch = divide_up(tuning.keys_per_thread / 4, self.part_length);
    if (!workspace->counting)
        cpu_run_tasks(team, divide_up(lanes * self.parts, self.batch), list_batch, &self);
    workspace->used = before_scratch;
    sort_lists(&self, exec, workspace);
    self.batch = divide_up(tuning.keys_per_thread, k);
    if (!workspace->counting) cpu_run_tasks(team, divide_up(lanes, self.batch), write_batch, &self);
    return LANESORT_OK;
}
