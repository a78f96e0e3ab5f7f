#include "cpu/keys.h"

void cpu_sample_keys(const key_array *keys, uint64_t *sample) {
    for (size_t i = 0; i < SAMPLE_LENGTH; i++) sample[i] = sample_key(keys, i, SAMPLE_LENGTH);
    for (size_t i = 0; i < SAMPLE_LENGTH; i++) sample[i] = ordered_bits(keys->order, sample[i]);
    team_kernels(keys->team)->sort(sample, SAMPLE_LENGTH, sizeof *sample, 0, keys->team.scratch);
}

size_t cpu_find_place(const key_array *sorted, uint64_t bits) {
    size_t low = 0;
    for (size_t step = power_of_two_from(sorted->length + 1) / 2; step; step /= 2) {
        if (low + step <= sorted->length && ordered_at(sorted, low + step - 1) < bits) low += step;
    }
    return low;
}

typedef struct span_search {
    const key_array *keys;
    uint64_t widest;
    atomic_bool too_wide;
    word_span spans[MAX_THREADS];  // of each chunk
} span_search;

static void widen_span(void *context, stretch part) {
    span_search *self = context;
    const size_t width = bare_format(self->keys->order).width;
    word_span span = self->spans[part.chunk];
    for (size_t start = part.start; start < part.end && !self->too_wide; start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        encode_bare(self->keys, start, count, words);
        span = join_spans(span, team_kernels(self->keys->team)->find_span(words, count, width));
        if (span.max - span.min > self->widest) self->too_wide = true;
    }
    self->spans[part.chunk] = span;
}

word_span cpu_find_key_span(const key_array *keys, uint64_t widest) {
    span_search search;
    search.keys = keys;
    search.widest = widest;
    atomic_init(&search.too_wide, false);
    search.spans[0] = EMPTY_SPAN;

    // The first block usually shows a span that is too wide, before any thread is started.
    widen_span(&search, (stretch){.end = min_of(keys->length, BLOCK_LENGTH)});
    word_span span = search.spans[0];
    if (search.too_wide || keys->length <= BLOCK_LENGTH) return span;
    for (size_t chunk = 1; chunk < keys->team.threads; chunk++) search.spans[chunk] = span;
    cpu_for_each_stretch(keys->team, keys->length, widen_span, &search);
    for (size_t chunk = 0; chunk < keys->team.threads; chunk++) span = join_spans(span, search.spans[chunk]);
    return span;
}
