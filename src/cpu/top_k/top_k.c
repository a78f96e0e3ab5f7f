// Cuts each row into parts, lists the best k keys of each part in input order, and sorts each row's list.
// Where k is a large share of the length, the list is the whole row. An unsorted answer is the list itself,
// or the best k of it.
#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/sort/sort.h"

enum {
    SIFTED_SHARE = 8,   // a row is sifted if it is this many times k long
    PART_SHARE = 256,   // and cut where each part would be this many, since each pays for its first k keys
    MIN_ARRIVALS = 64,  // candidates between two cuts, which repay the fixed cost of one
    DIGIT_BITS = 8,     // more counters would cost more to clear than the candidates do to count
    FEW = 4,            // so small a k is cheaper to keep in order than to find by digits
};

typedef struct candidate {
    uint64_t bits;
    size_t position;
} candidate;

typedef struct selection {
    const top_k_job *job;
    cpu_call *call;
    size_t rows, k;
    size_t parts;            // of a row
    size_t listed;           // keys that a part lists, padding included
    char *keys, *positions;  // the lists
    size_t position_width;
    candidate *candidates;  // `capacity` for each thread; NULL if whole rows are listed
    size_t capacity;
    size_t batch;  // parts or rows in one task
} selection;

static size_t row_start(array_shape shape, size_t row) {
    return row / shape.inner * shape.stride + row % shape.inner;
}

// The index of a row's first key.
static size_t first_index(const top_k_job *job, size_t row) {
    return job->offsets ? (size_t)integer_at(job->offsets, job->length_width, row) : 0;
}

static size_t row_length(const top_k_job *job, size_t row) {
    if (job->offsets) return first_index(job, row + 1) - first_index(job, row);
    return job->lengths ? (size_t)integer_at(job->lengths, job->length_width, row) : job->in.length;
}

static bool span_holds(word_span span, uint64_t bits) { return span.min <= bits && bits <= span.max; }

// Narrows a span, a digit at a time, to the ordered bits of the k-th best candidate. Of the candidates with
// those bits, `*ties` are among the best k.
static uint64_t find_cut(const candidate *candidates, size_t count, size_t k, size_t *ties) {
    for (word_span range = {0, UINT64_MAX};;) {
        word_span found = EMPTY_SPAN;
        for (size_t i = 0; i < count; i++) {
            if (span_holds(range, candidates[i].bits)) found = span_with(found, candidates[i].bits);
        }
        if (found.min == found.max) {
            *ties = k;
            return found.min;
        }
        const unsigned shift = shift_to_fit(found.max - found.min, DIGIT_BITS);
        size_t counts[1 << DIGIT_BITS] = {0};
        for (size_t i = 0; i < count; i++) {
            if (span_holds(found, candidates[i].bits)) counts[(candidates[i].bits - found.min) >> shift]++;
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
        uint64_t bits = candidates[i].bits;
        for (size_t j = 0; j < FEW; j++) {
            const uint64_t later = max_of(best[j], bits);
            best[j] = min_of(best[j], bits);
            bits = later;
        }
    }
    *ties = 0;
    for (size_t i = 0; i < k; i++) *ties += best[i] == best[k - 1];
    return best[k - 1];
}

// Leaves the best k candidates, still in input order, and returns the highest ordered bits among them.
static uint64_t keep_best(candidate *candidates, size_t count, size_t k) {
    size_t ties = 0, kept = 0;
    const uint64_t cut = (k <= FEW ? find_near_cut : find_cut)(candidates, count, k, &ties);
    for (size_t i = 0; i < count; i++) {
        const bool wins_tie = candidates[i].bits == cut && ties > 0;
        ties -= wins_tie;
        candidates[kept] = candidates[i];
        kept += wins_tie || candidates[i].bits < cut;
    }
    return cut;
}

static void encode_block(const selection *self, const char *row, size_t inner, size_t start, size_t count,
                         void *words) {
    const word_format format = bare_format(&self->job->order);
    const size_t width = self->job->order.width, step = inner * width;
    const char *keys = row + start * step;
    WORD_BLOCK(dense);
    if (step != width) {
        cpu_copy_strided(dense, (ptrdiff_t)width, keys, (ptrdiff_t)step, count, width);
        keys = dense;
    }
    (void)self->call->tuning->kernels->encode(&format, keys, count, 0, words);
}

// Finds the best k of positions [start, end), or all of them, and returns their number.
static size_t sift(const selection *self, const char *row, size_t inner, size_t start, size_t end,
                   candidate *candidates) {
    const size_t width = bare_format(&self->job->order).width;
    size_t count = 0;
    uint64_t limit = UINT64_MAX;  // the highest ordered bits that can still win
    for (; start < end; start += BLOCK_LENGTH) {
        const size_t length = min_of(BLOCK_LENGTH, end - start);
        WORD_BLOCK(words);
        if (length == BLOCK_LENGTH && cpu_stops(self->call, length)) return 0;
        encode_block(self, row, inner, start, length, words);
        if (self->call->tuning->kernels->find_span(words, length, width).min > limit) continue;
        for (size_t i = 0; i < length; i++) {
            const uint64_t bits = element_load(words, i, width);
            if (bits > limit) continue;
            candidates[count++] = (candidate){bits, start + i};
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

static bool stops_at(const selection *self, size_t i) {
    return i % BLOCK_LENGTH == BLOCK_LENGTH - 1 && cpu_stops(self->call, BLOCK_LENGTH);
}

// Only a row's last parts can be short, so no padding precedes a true key.
static void list_part(const selection *self, size_t part, candidate *candidates) {
    const top_k_job *job = self->job;
    const size_t width = job->order.width, row = part / self->parts, first = part * self->listed;
    const char *keys =
        (const char *)job->keys + (job->offsets ? first_index(job, row) : row_start(job->in, row)) * width;
    const size_t length = row_length(job, row),
                 part_length = max_of(divide_up(length, self->parts), self->listed);
    const size_t start = part % self->parts * part_length, end = min_of(start + part_length, length);
    const size_t count = candidates ? sift(self, keys, job->in.inner, start, end, candidates) : end;
    const uint64_t padding = last_key(&job->order);
    for (size_t i = 0; i < self->listed && !stops_at(self, i); i++) {
        const size_t position = candidates && i < count ? candidates[i].position : i;
        element_store(self->keys, first + i, width,
                      i < count ? element_load(keys, position * job->in.inner, width) : padding);
        if (self->positions) element_store(self->positions, first + i, self->position_width, position);
    }
}

static candidate *candidates_of(const selection *self, size_t thread) {
    return self->candidates ? self->candidates + thread * self->capacity : NULL;
}

static void list_batch(void *context, size_t batch, size_t thread) {
    const selection *self = context;
    candidate *candidates = candidates_of(self, thread);
    const size_t end = min_of((batch + 1) * self->batch, self->rows * self->parts);
    for (size_t part = batch * self->batch; part < end; part++) list_part(self, part, candidates);
}

static void sort_lists(const selection *self, arena *workspace) {
    const sort_payload positions = {self->positions, self->positions, self->position_width};
    sort_job lists = dense_sort_job(self->job->order, self->keys, self->rows, self->parts * self->listed);
    lists.keys_out = self->keys;
    lists.payloads = &positions;
    lists.payload_count = self->positions != NULL;
    cpu_run_sort(self->call, &lists, workspace);
}

// With `candidates`, the winners are the best k of the row's list, and otherwise its first k.
static void write_row(const selection *self, size_t row, candidate *candidates) {
    const top_k_job *job = self->job;
    const size_t width = job->order.width, listed = self->parts * self->listed, first = row * listed;
    size_t kept = min_of(row_length(job, row), self->k);
    if (candidates) kept = min_of(kept, sift(self, self->keys + first * width, 1, 0, listed, candidates));
    const size_t base = first_index(job, row);
    for (size_t i = 0, place = row_start(job->out, row); i < job->out.length && !stops_at(self, i);
         i++, place += job->out.inner) {
        const size_t at = first + (candidates && i < kept ? candidates[i].position : i);
        if (job->keys_out) {
            element_store(job->keys_out, place, width,
                          i < kept ? element_load(self->keys, at, width) : job->fill);
        }
        if (job->indices_out) {
            element_store(
                job->indices_out, place, job->index_width,
                i < kept ? base + element_load(self->positions, at, self->position_width) : UINT64_MAX);
        }
    }
}

static void write_batch(void *context, size_t batch, size_t thread) {
    const selection *self = context;
    candidate *candidates = self->job->unsorted && self->parts > 1 ? candidates_of(self, thread) : NULL;
    const size_t end = min_of((batch + 1) * self->batch, self->rows);
    for (size_t row = batch * self->batch; row < end; row++) write_row(self, row, candidates);
}

lanesort_status cpu_top_k(const top_k_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    const size_t rows = job->out.rows * job->out.inner;
    const size_t k = max_of(min_of(job->out.length, job->in.length), 1);
    const size_t length = max_of(job->offsets ? job->in.length / rows : job->in.length, 1);  // or the mean
    size_t threads = cpu_most_threads(&call, rows * max_of(length, job->out.length));
    selection self = {.job = job, .call = &call, .rows = rows, .k = k};
    self.parts = max_of(min_of(divide_up(threads, rows), length / k / PART_SHARE), 1);
    threads = min_of(threads, rows * self.parts);

    const bool sifts = length / k >= SIFTED_SHARE || job->unsorted || job->offsets;
    self.listed = sifts ? k : length;
    self.position_width = job->in.length <= UINT32_MAX ? 4 : 8;
    const size_t entries = rows * self.parts * self.listed;
    self.keys = arena_take(workspace, entries * job->order.width);
    if (job->indices_out) self.positions = arena_take(workspace, entries * self.position_width);
    const size_t before_scratch = workspace->used;
    self.capacity = min_of(k + max_of(k, MIN_ARRIVALS), max_of(job->in.length, k) + 1);
    if (sifts) self.candidates = arena_take(workspace, threads * self.capacity * sizeof(candidate));

    const cpu_team team = cpu_form_team(&call, threads);
    self.batch = divide_up(call.tuning->keys_per_thread / 4, divide_up(length, self.parts));
    if (!workspace->counting) cpu_team_run(team, divide_up(rows * self.parts, self.batch), list_batch, &self);
    if (!job->unsorted) {
        workspace->used = before_scratch;
        sort_lists(&self, workspace);
    }
    self.batch = divide_up(call.tuning->keys_per_thread, job->out.length);
    if (!workspace->counting) cpu_team_run(team, divide_up(rows, self.batch), write_batch, &self);
    return cpu_end(&call);
}
