// Filters logits a row at a time. An entry is a logit's ordered bits above its position, so all differ. A
// quickselect finds the end of the top k, and a second one, by mass in place of rank, finds the cut.
#include "cpu/cpu.h"
#include "cpu/kth/select.h"

typedef struct filtering {
    const filter_job *job;
    cpu_call *call;
    uint64_t *entries;  // a row for each thread
    size_t batch;       // rows in one task
} filtering;

// Moves the lesser entries before the one of this rank, and returns it.
static uint64_t select_entry(cpu_call *call, uint64_t *entries, size_t count, size_t rank) {
    word_stretch part = {entries, sizeof *entries, 0, count};
    for (unsigned budget = CUT_BUDGET; !cpu_stops(call, part.end - part.start);) {
        const size_t cut = cpu_cut_near(call->tuning->kernels, part, rank, &budget);
        if (cut == part.end) break;
        *(rank < cut ? &part.end : &part.start) = cut;
    }
    return entries[rank];
}

static uint64_t mass_between(const mass_scale *scale, const uint64_t *entries, size_t start, size_t end) {
    uint64_t mass = 0;
    for (size_t i = start; i < end; i++) mass += mass_of(scale, (uint32_t)(entries[i] >> 32));
    return mass;
}

// The last of `count` entries that stays. They are reordered.
static uint64_t find_cut(const filtering *self, size_t row, uint64_t *entries, size_t count) {
    const cpu_kernels *kernels = self->call->tuning->kernels;
    const uint64_t first = kernels->find_span(entries, count, sizeof *entries).min;
    const mass_scale scale = mass_scale_for(self->job, row, (uint32_t)(first >> 32));
    uint64_t limit = mass_limit(mass_between(&scale, entries, 0, count), top_p_of(self->job, row));
    word_stretch part = {entries, sizeof *entries, 0, count};
    // The mass lies toward the front, and only the front of each cut is weighed.
    for (unsigned budget = CUT_BUDGET; !cpu_stops(self->call, part.end - part.start);) {
        const size_t cut = cpu_cut_near(kernels, part, part.start + (part.end - part.start) / 4, &budget);
        if (cut == part.end) break;
        const uint64_t front = mass_between(&scale, entries, part.start, cut);
        *(limit < front ? &part.end : &part.start) = cut;
        if (limit >= front) limit -= front;
    }
    for (uint64_t mass = 0;; part.start++) {
        mass += mass_between(&scale, entries, part.start, part.start + 1);
        if (mass > limit) return entries[part.start];
    }
}

// Makes the entries of the block at `start`, and returns its length.
static size_t encode_entries(const filtering *self, const char *row, size_t start, uint64_t *entries) {
    const word_format format = bare_format(&self->job->order);
    const size_t count = min_of(BLOCK_LENGTH, self->job->in.length - start);
    WORD_BLOCK(words);
    (void)self->call->tuning->kernels->encode(&format, row + start * format.order->width, count, 0, words);
    for (size_t i = 0; i < count; i++)
        entries[i] = element_load(words, i, sizeof(uint32_t)) << 32 | (start + i);
    return count;
}

SPECIALIZED void mask_block(const uint64_t *entries, size_t count, uint64_t cut, uint64_t masked,
                            const char *in, char *out, size_t width) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t logit = element_load(in, i, width);
        element_store(out, i, width, entries[i] <= cut ? logit : masked);
    }
}

static void filter_row(const filtering *self, size_t row, uint64_t *entries) {
    const filter_job *job = self->job;
    const size_t width = job->order.width, length = job->in.length;
    const char *in = (const char *)job->logits + row * job->in.stride * width;
    char *out = (char *)job->logits_out + row * job->out.stride * width;
    for (size_t start = 0; start < length;) start += encode_entries(self, in, start, entries + start);

    size_t top_k = job->top_k;
    if (job->row_top_k) top_k = min_of((size_t)integer_at(job->row_top_k, job->top_k_width, row), length);
    uint64_t cut = top_k < length ? select_entry(self->call, entries, length, top_k - 1) : UINT64_MAX;
    if (top_p_of(job, row) < 1) cut = find_cut(self, row, entries, top_k);

    const uint64_t masked = minus_infinity(&job->order);
    for (size_t start = 0; start < length && !cpu_stops(self->call, BLOCK_LENGTH); start += BLOCK_LENGTH) {
        const size_t count = encode_entries(self, in, start, entries), offset = start * width;
        width == 4 ? mask_block(entries, count, cut, masked, in + offset, out + offset, 4)
                   : mask_block(entries, count, cut, masked, in + offset, out + offset, 2);
    }
}

static void filter_batch(void *context, size_t batch, size_t thread) {
    const filtering *self = context;
    const array_shape in = self->job->in;
    const size_t end = min_of((batch + 1) * self->batch, in.rows);
    for (size_t row = batch * self->batch; row < end; row++)
        filter_row(self, row, self->entries + thread * in.length);
}

lanesort_status cpu_filter(const filter_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    const size_t threads = min_of(cpu_most_threads(&call, element_count(job->in)), job->in.rows);
    filtering self = {job, &call, arena_take(workspace, threads * job->in.length * sizeof(uint64_t)),
                      divide_up(call.tuning->keys_per_thread / 4, job->in.length)};
    if (!workspace->counting)
        cpu_team_run(cpu_form_team(&call, threads), divide_up(job->in.rows, self.batch), filter_batch, &self);
    return cpu_end(&call);
}
