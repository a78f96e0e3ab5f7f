// Places of the sort. A quickselect on a row's ordered bits, or a bisection if they are narrow, finds each
// wanted key and how many of its ties precede it, and a scan of the row then finds its position. Many places,
// and the commonest key, are read from a sort.
#include "cpu/cpu.h"
#include "cpu/kth/row.h"
#include "cpu/kth/select.h"
#include "cpu/sort/sort.h"

enum {
    // For the quickselect. Each place costs up to one scan for its position, and so many scans cost a sort.
    MOST_PLACES = 16,
    MOST_BISECTIONS = 2,         // they share no work, as the places of a quickselect do
    LONGEST_BATCHED = 1024,      // the counts of a longer row hide their own latency
    LONGEST_BISECTED = 1 << 18,  // the passes over a longer row would leave the cache
};

typedef struct selection {
    const kth_job *job;
    cpu_call *call;
    size_t batch;  // rows in one task

    char *words;        // a row for each thread, or all segments
    cpu_team row_team;  // shares each row

    char *sorted_keys, *sorted_indices;  // in place of the words: the sort, without gaps
} selection;

static inline key_row row_at(const kth_job *job, const void *keys, size_t stride, size_t number) {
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

static inline place_ranks ranks_in(const kth_job *job, const key_row *row, size_t place, size_t nans) {
    const place_ranks ranks = ranks_of(job, place_in(job, row, place), row->length, nans);
    write_weight(job, row->number, place, ranks.weight);
    return ranks;
}

static inline void write_output(const kth_job *job, const key_row *row, size_t output, uint64_t key,
                                uint64_t index) {
    const size_t at = kth_offset(job, job->out.stride, row->number, output);
    if (job->keys_out) element_store(job->keys_out, at, job->order.width, key);
    if (job->indices_out) element_store(job->indices_out, at, job->index_width, index);
}

// ---- By quickselect ----

// An output, while its position is looked for.
typedef struct wanted_key {
    uint64_t rank, word;
    size_t output;
    size_t earlier_ties;  // that the scan has yet to pass
} wanted_key;

static inline void read_sorted(word_stretch part, wanted_key *key) {
    const char *sorted = (const char *)part.words + part.start * part.width;
    const size_t before = key->rank - part.start;
    key->word = element_load(sorted, before, part.width);
    const bool has_ties = before && element_load(sorted, before - 1, part.width) == key->word;
    key->earlier_ties = has_ties ? before - lower_bound(sorted, before, part.width, key->word) : 0;
}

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
    for (wanted_key *key = wanted; key < wanted + count; key++) read_sorted(part, key);
}

static inline void write_found(const kth_job *job, const key_row *row, size_t output, size_t position) {
    write_output(job, row, output, key_in(job, row, position), row->start + position);
}

static void write_positions(const selection *self, const key_row *row, wanted_key *wanted, size_t count) {
    const kth_job *job = self->job;
    const cpu_kernels *kernels = self->call->tuning->kernels;
    const bool in_place = reads_in_place(job);
    const size_t width = in_place ? job->order.width : word_width(job);
    const uint64_t flip = in_place ? job->order.flip : 0;
    for (size_t start = 0; count && !cpu_stops(self->call, BLOCK_LENGTH); start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        bool lossy = false;
        const size_t length = min_of(BLOCK_LENGTH, row->length - start);
        const char *block = in_place ? row->keys + start * width : words;
        if (!in_place) (void)cpu_encode_block(kernels, job, row, start, words, &lossy);
        for (size_t i = count; i-- > 0;) {
            wanted_key *key = &wanted[i];
            // The last block holds whatever is still wanted.
            const size_t ties = start + length == row->length
                                    ? SIZE_MAX
                                    : kernels->count_equal(block, length, width, key->word ^ flip);
            if (ties <= key->earlier_ties) {
                key->earlier_ties -= ties;
                continue;
            }
            write_found(
                job, row, key->output,
                start + kernels->find_equal(block, length, width, key->word ^ flip, key->earlier_ties));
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

// Lists a row's outputs in order of rank, and writes those that have none. Returns their number.
static inline size_t list_wanted(const kth_job *job, const key_row *row, size_t nans, wanted_key *wanted) {
    size_t count = 0;
    for (size_t place = 0, output = 0; place < job->count; place++) {
        const place_ranks ranks = ranks_in(job, row, place, nans);
        for (size_t side = 0; side < outputs_per_place(job); side++, output++) {
            const uint64_t rank = side ? ranks.last : ranks.first;
            if (rank == NO_RANK) {
                write_output(job, row, output, 0, NO_RANK);
                continue;
            }
            size_t i = count++;
            for (; i > 0 && wanted[i - 1].rank > rank; i--) wanted[i] = wanted[i - 1];
            wanted[i] = (wanted_key){.rank = rank, .output = output};
        }
    }
    return count;
}

static bool bisects(const selection *self, size_t length) {
    const kth_job *job = self->job;
    // Segments go one at a time, and for a short one a network is then faster.
    const size_t shortest = job->offsets ? FEWEST_SPLIT_WORDS : COUNTED_BYTES;
    return job->order.width <= 2 && job->count * outputs_per_place(job) <= MOST_BISECTIONS &&
           length >= shortest && length <= LONGEST_BISECTED && self->row_team.threads == 1;
}

// Takes `count` rows of one length. Of the four bytes a key in `room`, two are for the ordered bits and two
// for the kernel.
static void bisect_rows(const selection *self, size_t first, size_t count, char *room) {
    const kth_job *job = self->job;
    const cpu_kernels *kernels = self->call->tuning->kernels;
    const bool in_place = reads_in_place(job);
    const size_t width = job->order.width;
    const uint64_t flip = in_place ? job->order.flip : 0;
    struct {
        key_row row;
        const char *elements;
        wanted_key wanted[MOST_BISECTIONS];
        size_t outputs;
    } rows[MOST_BISECTED_ROWS];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i].row = row_at(job, job->keys, job->in.stride, first + i);
        const key_row *row = &rows[i].row;
        length = row->length;
        char *words = room + 2 * i * length;
        const sieved_row whole =
            in_place ? (sieved_row){0} : cpu_encode_row(self->call, job, row, width, words);
        rows[i].elements = in_place ? row->keys : words;
        rows[i].outputs = list_wanted(job, row, whole.nans, rows[i].wanted);
    }
    if (cpu_stops(self->call, count * length)) return;
    for (size_t output = 0; output < job->count * outputs_per_place(job); output++) {
        bisection found[MOST_BISECTED_ROWS];
        for (size_t i = 0; i < count; i++)
            found[i] = (bisection){rows[i].elements,
                                   output < rows[i].outputs ? (uint32_t)rows[i].wanted[output].rank : 0, 0};
        kernels->bisect(found, count, length, width, flip, room + 2 * count * length);
        for (size_t i = 0; i < count; i++) {
            if (output >= rows[i].outputs) continue;
            write_found(
                job, &rows[i].row, rows[i].wanted[output].output,
                kernels->find_equal(rows[i].elements, length, width, found[i].word ^ flip, found[i].rank));
        }
    }
}

// Returns the number of rows that it took.
static size_t bisect_short_rows(const selection *self, size_t first, size_t end) {
    char room[4 * MOST_BISECTED_ROWS * LONGEST_BATCHED];
    const size_t count = min_of(MOST_BISECTED_ROWS, end - first);
    bisect_rows(self, first, count, room);
    return count;
}

static void select_in_row(const selection *self, size_t number, size_t thread) {
    const kth_job *job = self->job;
    const key_row row = row_at(job, job->keys, job->in.stride, number);
    const size_t width = word_width(job);
    char *words = self->words + (job->offsets ? row.start : thread * row.length) * width;
    if (bisects(self, row.length)) {
        bisect_rows(self, number, 1, words);
        return;
    }
    wanted_key wanted[2 * MOST_PLACES];
    for (bool brackets = true;; brackets = false) {
        const sieved_row kept = cpu_sieve_row(self->row_team, job, &row, brackets, words);
        if (self->call->stopped) return;
        const size_t count = list_wanted(job, &row, kept.nans, wanted);
        if (count && (wanted[0].rank < kept.before || wanted[count - 1].rank >= kept.before + kept.count))
            continue;

        for (size_t i = 0; i < count; i++) wanted[i].rank -= kept.before;
        select_words(self->call, (word_stretch){words, width, 0, kept.count}, wanted, count, CUT_BUDGET);
        job->indices_out || kept.lossy ? write_positions(self, &row, wanted, count)
                                       : write_decoded(self, &row, wanted, count);
        return;
    }
}

// Takes as many rows as fill a block through each step together, so that no step waits for the stores of the
// one before. Returns their number.
static size_t select_in_short_rows(const selection *self, size_t first, size_t end) {
    const kth_job *job = self->job;
    const cpu_kernels *kernels = self->call->tuning->kernels;
    const size_t width = word_width(job), length = job->in.length, size = length * width;
    const size_t rows = min_of(BLOCK_LENGTH / length, end - first),
                 together = job->in.inner == 1 && job->in.stride == length ? rows : 1;
    WORD_BLOCK(words);
    WORD_BLOCK(sorted);
    bool may_have_nans = false;
    for (size_t i = 0; i < rows; i += together) {
        key_row joined = row_at(job, job->keys, job->in.stride, first + i);
        joined.length *= together;
        bool lossy = false;
        (void)cpu_encode_block(kernels, job, &joined, 0, words + i * size, &lossy);
        may_have_nans |= lossy && counts_nans(job);
    }
    memcpy(sorted, words, rows * size);
    // The stores of a row's sort may be masked, and a load that overlaps one waits. So neighbours keep apart.
    for (size_t start = 0; start < 4; start++) {
        for (size_t i = start; i < rows; i += 4)
            kernels->sort(sorted + i * size, length, width, 0, (cpu_scratch){0});
    }
    for (size_t i = 0; i < rows; i++) {
        const key_row row = row_at(job, job->keys, job->in.stride, first + i);
        const size_t nans =
            may_have_nans ? kernels->count_equal(words + i * size, length, width, job->order.ordered_nan) : 0;
        wanted_key wanted[2 * MOST_PLACES];
        for (size_t count = list_wanted(job, &row, nans, wanted); count-- > 0;) {
            wanted_key *key = &wanted[count];
            read_sorted((word_stretch){sorted + i * size, width, 0, length}, key);
            write_found(job, &row, key->output,
                        kernels->find_equal(words + i * size, length, width, key->word, key->earlier_ties));
        }
    }
    return rows;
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
    const kth_job *job = self->job;
    const size_t end = min_of((batch + 1) * self->batch, kth_row_count(job));
    const size_t length = job->offsets ? 0 : job->in.length;
    const bool bisects_batches = length <= LONGEST_BATCHED && bisects(self, length);
    for (size_t row = batch * self->batch; row < end && !self->call->stopped;) {
        if (takes_from_sort(job)) {
            take_from_row(self, row++);
        } else if (bisects_batches) {
            row += bisect_short_rows(self, row, end);
        } else if (length && length < FEWEST_SPLIT_WORDS) {
            row += select_in_short_rows(self, row, end);
        } else {
            select_in_row(self, row++, thread);
        }
    }
}

lanesort_status cpu_kth(const kth_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    const size_t rows = kth_row_count(job), keys = element_count(job->in);
    // The threads share each row if that keeps more of them busy than a row for each would.
    const size_t threads_in_row = cpu_most_threads(&call, job->offsets ? keys / rows : job->in.length);
    const bool shares_rows = threads_in_row > 2 * rows;
    const size_t threads = shares_rows ? 1 : min_of(cpu_most_threads(&call, keys), rows);
    selection self = {
        .job = job, .call = &call, .row_team = cpu_form_team(&call, shares_rows ? threads_in_row : 1)};
    self.batch = divide_up(call.tuning->keys_per_thread / 4, keys / rows + 1);
    if (takes_from_sort(job)) {
        sort_keys(&self, workspace);
    } else {
        self.words =
            arena_take(workspace, (job->offsets ? 1 : threads) * max_of(job->in.length, 1) * word_width(job));
    }
    if (!workspace->counting)
        cpu_team_run(cpu_form_team(&call, threads), divide_up(rows, self.batch), run_batch, &self);
    return cpu_end(&call);
}
