#include "cpu/kth/row.h"

#include "cpu/copy.h"

enum {
    SIEVED_LENGTH = 1 << 16,  // a shorter row stays in the cache, where a sieve saves nothing
    SAMPLES = 1024,
    MARGIN = 64,      // samples: four standard deviations at the median
    HELD_BLOCKS = 4,  // of words that a thread collects before it claims room for them
};

size_t cpu_encode_block(const cpu_kernels *kernels, const kth_job *job, const key_row *row, size_t start,
                        void *words, bool *lossy) {
    const word_format format = bare_format(&job->order);
    const size_t width = job->order.width, step = job->in.inner * width;
    const size_t count = min_of(BLOCK_LENGTH, row->length - start);
    const char *keys = row->keys + start * step;
    WORD_BLOCK(dense);
    if (step != width) {
        cpu_copy_strided(dense, (ptrdiff_t)width, keys, (ptrdiff_t)step, count, width);
        keys = dense;
    }
    *lossy = kernels->encode(&format, keys, count, 0, words);
    return count;
}

static word_span choose_bracket(const cpu_kernels *kernels, const kth_job *job, const key_row *row) {
    _Alignas(64) uint64_t sample[SAMPLES];
    const size_t step = row->length / SAMPLES;
    size_t nans = 0, first = SAMPLES, last = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        sample[i] = ordered_bits(&job->order, key_in(job, row, i * step + i * 0x9e3779b1u % step));
        nans += counts_nans(job) && sample[i] == job->order.ordered_nan;
    }
    kernels->sort(sample, SAMPLES, sizeof *sample, 0, (cpu_scratch){0});
    for (size_t place = 0; place < job->count; place++) {
        const size_t near = ranks_of(job, place_in(job, row, place), row->length, nans * step).first / step;
        first = min_of(first, near);
        last = max_of(last, near);
    }
    const uint64_t highest = word_width(job) == 4 ? UINT32_MAX : UINT64_MAX;
    return (word_span){first >= MARGIN ? sample[first - MARGIN] : 0,
                       last < SAMPLES - MARGIN ? sample[last + MARGIN] : highest};
}

typedef struct row_sieve {
    const cpu_kernels *kernels;
    const kth_job *job;
    const key_row *row;
    word_span bracket;
    char *words;
    atomic_size_t before, count, nans;
    atomic_bool lossy;
} row_sieve;

static void sieve_stretch(void *context, stretch part) {
    row_sieve *self = context;
    const size_t width = word_width(self->job);
    key_row row = *self->row;
    row.length = part.end;
    size_t before = 0, nans = 0;
    for (size_t start = part.start; start < part.end;) {
        _Alignas(64) char held[(size_t)HELD_BLOCKS * BLOCK_LENGTH * sizeof(uint64_t)];
        size_t count = 0;
        while (start < part.end && count <= (size_t)(HELD_BLOCKS - 1) * BLOCK_LENGTH) {
            WORD_BLOCK(block);
            bool lossy = false;
            const size_t length = cpu_encode_block(self->kernels, self->job, &row, start, block, &lossy);
            if (lossy && !self->lossy) self->lossy = true;
            if (lossy && counts_nans(self->job))
                nans += self->kernels->count_equal(block, length, width, self->job->order.ordered_nan);
            count += self->kernels->sieve(block, length, width, self->bracket, held + count * width, &before);
            start += length;
        }
        memcpy(self->words + atomic_fetch_add(&self->count, count) * width, held, count * width);
    }
    self->before += before;
    self->nans += nans;
}

sieved_row cpu_encode_row(cpu_call *call, const kth_job *job, const key_row *row, size_t width, void *words) {
    const cpu_kernels *kernels = call->tuning->kernels;
    const key_order as_unsigned = {.width = (uint32_t)width,
                                   .kind = KEY_INTEGER};  // decoding only narrows these
    const word_format narrowing = bare_format(&as_unsigned);
    sieved_row whole = {0};
    while (whole.count < row->length && !cpu_stops(call, min_of(row->length, BLOCK_LENGTH))) {
        WORD_BLOCK(wide);
        char *target = (char *)words + whole.count * width, *block = width == word_width(job) ? target : wide;
        bool lossy = false;
        const size_t length = cpu_encode_block(kernels, job, row, whole.count, block, &lossy);
        if (lossy && counts_nans(job))
            whole.nans += kernels->count_equal(block, length, word_width(job), job->order.ordered_nan);
        if (block != target) kernels->decode(&narrowing, block, length, target);
        whole.lossy |= lossy;
        whole.count += length;
    }
    return whole;
}

sieved_row cpu_sieve_row(cpu_team team, const kth_job *job, const key_row *row, bool brackets, void *words) {
    const cpu_kernels *kernels = team_kernels(team);
    if (brackets && row->length >= SIEVED_LENGTH) {
        row_sieve self = {.kernels = kernels,
                          .job = job,
                          .row = row,
                          .bracket = choose_bracket(kernels, job, row),
                          .words = words};
        cpu_run_stretches(team_for(team, row->length), row->length, sieve_stretch, &self);
        return (sieved_row){self.before, self.count, self.nans, self.lossy};
    }
    return cpu_encode_row(team.call, job, row, word_width(job), words);
}
