#include "cpu/keys.h"

void cpu_sample_keys(const key_array *keys, uint64_t *sample) {
    const size_t stride = keys->length / SAMPLE_LENGTH;
    for (size_t i = 0; i < SAMPLE_LENGTH; i++) {
        // An irregular place within each stride keeps periodic keys from showing one value.
        const size_t jitter = (i * i * 0x9e3779b97f4a7c15 >> 32) * stride >> 32;
        sample[i] = element_load(keys->bits, i * keys->length / SAMPLE_LENGTH + jitter, keys->order->width);
    }
    for (size_t i = 0; i < SAMPLE_LENGTH; i++) sample[i] = ordered_bits(keys->order, sample[i]);
    team_kernels(keys->team)->sort(sample, SAMPLE_LENGTH, sizeof *sample, keys->team.scratch);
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
