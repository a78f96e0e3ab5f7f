// Places of the sort. A quickselect on a row's ordered bits finds each wanted key and how many of its ties
// precede it, and a scan of the row then finds its position. Many places, and the commonest key, are read
// from a sort.
#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/kth/select.h"
#include "cpu/sort/sort.h"

enum {
    MOST_PLACES =
        16,  // for the quickselect; each costs up to one scan for its position, and those sum to a sort
};

typedef struct selection {
    const kth_job *job;
    cpu_call *call;
    size_t batch;  // rows in one task

    char *words;  // a row for each thread, or all segments
    size_t word_width;

    char *sorted_keys, *sorted_indices;  // in place of the words: the sort, without gaps
} selection;

typedef struct key_row {
    size_t number, length;
    size_t start;  // of a segment
    const char *keys;
} key_row;

static key_row row_at(const kth_job *job, const void *keys, size_t stride, size_t number) {
    key_row row = {.number = number, .length = job->in.length};
    if (job->offsets) {
        row.start = (size_t)integer_at(job->offsets, job->offset_width, number);
        row.length = (size_t)integer_at(job->offsets, job->offset_width, number + 1) - row.start;
    }
    if (row.length)
        row.keys = (const char *)keys +
                   (job->offsets ? row.start : kth_offset(job, stride, number, 0)) * job->order.width;
    return row;
}

static uint64_t key_in(const kth_job *job, const key_row *row, size_t position) {
    return element_load(row->keys, position * job->in.inner, job->order.width);
}

static place_ranks ranks_in(const kth_job *job, const key_row *row, size_t place, size_t nans) {
    const size_t offset = job->per_row ? place_offset(job, row->number, place) : place;
    const place_ranks ranks = ranks_of(job, job->places ? place_bits(job, offset) : 0, row->length, nans);
    write_weight(job, row->number, place, ranks.weight);
    return ranks;
}

static void write_output(const kth_job *job, const key_row *row, size_t output, uint64_t key,
                         uint64_t index) {
    const size_t at = kth_offset(job, job->out.stride, row->number, output);
    if (job->keys_out) element_store(job->keys_out, at, job->order.width, key);
    if (job->indices_out) element_store(job->indices_out, at, job->index_width, index);
}

// ---- By quickselect ----

// Encodes the block at `start` and returns its length. `*lossy` is set if it may hold a NaN.
static size_t encode_block(const selection *self, const key_row *row, size_t start, void *words,
                           bool *lossy) {
    const word_format format = bare_format(&self->job->order);
    const size_t width = self->job->order.width, step = self->job->in.inner * width;
    const size_t count = min_of(BLOCK_LENGTH, row->length - start);
    const char *keys = row->keys + start * step;
    WORD_BLOCK(dense);
    if (step != width) {
        cpu_copy_strided(dense, (ptrdiff_t)width, keys, (ptrdiff_t)step, count, width);
        keys = dense;
    }
    *lossy = self->call->tuning->kernels->encode(&format, keys, count, 0, words);
    return count;
}

SPECIALIZED size_t count_equal(const void *words, size_t count, uint64_t word, size_t width) {
    uint32_t equal = 0;
    for (size_t i = 0; i < count; i++) {
        equal += width == 4 ? ((const loose_uint32 *)words)[i] == (uint32_t)word
                            : ((const loose_uint64 *)words)[i] == word;
    }
    return equal;
}

static size_t count_in_block(const void *words, size_t count, uint64_t word, size_t width) {
    return width == 4 ? count_equal(words, count, word, 4) : count_equal(words, count, word, 8);
}

// An output, while its position is looked for.
typedef struct wanted_key {
    uint64_t rank, word;
    size_t output;
    size_t earlier_ties;  // that the scan has yet to pass
} wanted_key;

// Finds the words of `count` outputs that are in order of rank.
static void select_words(cpu_call *call, word_stretch part, wanted_key *wanted, size_t count,
                         unsigned budget) {
    while (count && !cpu_stops(call, part.end - part.start)) {
        const size_t cut = cpu_cut_near(call->tuning->kernels, part, wanted[count / 2].rank, &budget);
        if (cut == part.end) break;
        size_t front = 0;
        while (front < count && wanted[front].rank < cut) front++;
        select_words(call, (word_stretch){part.words, part.width, part.start, cut}, wanted, front, budget);
        part.start = cut;
        wanted += front;
        count -= front;
    }
    const char *sorted = (const char *)part.words + part.start * part.width;
    for (wanted_key *key = wanted; key < wanted + count; key++) {
        key->word = element_load(part.words, key->rank, part.width);
        key->earlier_ties =
            key->rank - part.start - lower_bound(sorted, part.end - part.start, part.width, key->word);
    }
}

static void write_positions(const selection *self, const key_row *row, wanted_key *wanted, size_t count) {
    const size_t width = self->word_width;
    for (size_t start = 0; count && !cpu_stops(self->call, BLOCK_LENGTH); start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        bool lossy = false;
        const size_t length = encode_block(self, row, start, words, &lossy);
        for (size_t i = count; i-- > 0;) {
            wanted_key *key = &wanted[i];
            const size_t ties = count_in_block(words, length, key->word, width);
            if (ties <= key->earlier_ties) {
                key->earlier_ties -= ties;
                continue;
            }
            size_t at = 0;
            while (element_load(words, at, width) != key->word || key->earlier_ties-- > 0) at++;
            write_output(self->job, row, key->output, key_in(self->job, row, start + at),
                         row->start + start + at);
            *key = wanted[--count];
        }
    }
}

// A key that is not lossy needs no position, unless its index is asked for.
static void write_decoded(const selection *self, const key_row *row, const wanted_key *wanted, size_t count) {
    const word_format format = bare_format(&self->job->order);
    for (const wanted_key *key = wanted; key < wanted + count; key++) {
        uint64_t bits = 0;
        self->call->tuning->kernels->decode(&format, &key->word, 1, &bits);
        write_output(self->job, row, key->output, bits, 0);
    }
}

static void select_in_row(const selection *self, size_t number, size_t thread) {
    const kth_job *job = self->job;
    const key_row row = row_at(job, job->keys, job->in.stride, number);
    const size_t width = self->word_width;
    char *words = self->words + (job->offsets ? row.start : thread * row.length) * width;
    size_t nans = 0, count = 0;
    bool needs_positions = job->indices_out;
    for (size_t start = 0; start < row.length; start += BLOCK_LENGTH) {
        if (cpu_stops(self->call, BLOCK_LENGTH)) return;
        bool lossy = false;
        const size_t length = encode_block(self, &row, start, words + start * width, &lossy);
        if (lossy && counts_nans(job))
            nans += count_in_block(words + start * width, length, job->order.ordered_nan, width);
        needs_positions |= lossy;
    }
    wanted_key wanted[2 * MOST_PLACES];
    for (size_t place = 0, output = 0; place < job->count; place++) {
        const place_ranks ranks = ranks_in(job, &row, place, nans);
        for (size_t side = 0; side < outputs_per_place(job); side++, output++) {
            const uint64_t rank = side ? ranks.last : ranks.first;
            if (rank == NO_RANK) {
                write_output(job, &row, output, 0, NO_RANK);
                continue;
            }
            size_t i = count++;
            for (; i > 0 && wanted[i - 1].rank > rank; i--) wanted[i] = wanted[i - 1];
            wanted[i] = (wanted_key){.rank = rank, .output = output};
        }
    }
    select_words(self->call, (word_stretch){words, width, 0, row.length}, wanted, count, CUT_BUDGET);
    needs_positions ? write_positions(self, &row, wanted, count) : write_decoded(self, &row, wanted, count);
}

// ---- From a sort ----

static bool is_nan_in(const kth_job *job, const key_row *row, size_t rank) {
    return job->order.kind == KEY_FLOAT &&
           ordered_bits(&job->order, key_in(job, row, rank)) == job->order.ordered_nan;
}

static size_t commonest_rank(const kth_job *job, const key_row *row) {
    size_t best = 0, most_ties = 0;
    for (size_t rank = 1, start = 0; rank < row->length; rank++) {
        const uint64_t ordered = ordered_bits(&job->order, key_in(job, row, rank));
        if (ordered != ordered_bits(&job->order, key_in(job, row, start)) || is_nan_in(job, row, rank))
            start = rank;
        if (rank - start <= most_ties) continue;
        best = start;
        most_ties = rank - start;
    }
    return best;
}

static void take_from_row(const selection *self, size_t number) {
    const kth_job *job = self->job;
    const size_t stride = job->in.length * job->in.inner;
    const key_row row = row_at(job, self->sorted_keys, stride, number);
    size_t nans = 0;
    while (counts_nans(job) && nans < row.length && is_nan_in(job, &row, row.length - 1 - nans)) nans++;
    for (size_t place = 0, output = 0; place < job->count; place++) {
        place_ranks ranks = ranks_in(job, &row, place, nans);
        if (job->kind == PLACE_COMMONEST && row.length) ranks.first = commonest_rank(job, &row);
        for (size_t side = 0; side < outputs_per_place(job); side++, output++) {
            const uint64_t rank = side ? ranks.last : ranks.first;
            if (rank == NO_RANK) {
                write_output(job, &row, output, 0, NO_RANK);
                continue;
            }
            const size_t at = job->offsets ? row.start + rank : kth_offset(job, stride, number, rank);
            write_output(job, &row, output, key_in(job, &row, rank),
                         job->indices_out ? element_load(self->sorted_indices, at, job->index_width) : 0);
        }
    }
}

static void sort_keys(selection *self, arena *workspace) {
    const kth_job *job = self->job;
    sort_job sort = dense_sort_job(job->order, job->keys, job->in.rows, job->in.length);
    sort.inner = job->in.inner;
    sort.in_stride = job->in.stride;
    sort.out_stride = job->in.length * job->in.inner;
    sort.offsets = job->offsets;
    sort.offset_width = job->offset_width;
    sort.segments = job->offsets ? job->out.rows : 0;
    sort.index_width = job->index_width;
    sort.keys_out = self->sorted_keys = arena_take(workspace, element_count(job->in) * job->order.width);
    if (job->indices_out)
        sort.indices_out = self->sorted_indices =
            arena_take(workspace, element_count(job->in) * job->index_width);
    if (job->in.length) cpu_run_sort(self->call, &sort, workspace);
}

// ---- Either ----

static bool takes_from_sort(const kth_job *job) {
    return job->kind == PLACE_COMMONEST || job->count > MOST_PLACES;
}

static void run_batch(void *context, size_t batch, size_t thread) {
    const selection *self = context;
    const size_t end = min_of((batch + 1) * self->batch, kth_row_count(self->job));
    for (size_t row = batch * self->batch; row < end && !self->call->stopped; row++) {
        takes_from_sort(self->job) ? take_from_row(self, row) : select_in_row(self, row, thread);
    }
}

lanesort_status cpu_kth(const kth_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    const size_t rows = kth_row_count(job), keys = element_count(job->in);
    const size_t threads = min_of(cpu_most_threads(&call, keys), rows);
    selection self = {.job = job, .call = &call, .word_width = bare_format(&job->order).width};
    self.batch = divide_up(call.tuning->keys_per_thread / 4, keys / rows + 1);
    if (takes_from_sort(job)) {
        sort_keys(&self, workspace);
    } else {
        self.words =
            arena_take(workspace, (job->offsets ? 1 : threads) * max_of(job->in.length, 1) * self.word_width);
    }
    if (!workspace->counting)
        cpu_team_run(cpu_form_team(&call, threads), divide_up(rows, self.batch), run_batch, &self);
    return cpu_end(&call);
}
