// Encodes the keys, and leaves the rest to the kernels' sort.
#include "cpu/sort/methods.h"

enum { PIVOT_SAMPLE = 64 };

typedef struct first_split {
    key_array keys;
    word_format format;
    char *words;
    bool lossy;
    uint64_t pivot;
    size_t lows;
} first_split;

static void split_stretch(void *context, stretch part) {
    first_split *self = context;
    const size_t width = self->format.width;
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        char *gap = self->words + self->lows * width;
        self->lossy |= encode_bare(&self->keys, start, count, words);
        self->lows += team_kernels(self->keys.team)
                          ->split_into(words, count, width, self->pivot, gap,
                                       gap + (self->keys.length - start) * width);
    }
}

// Moves the keys from `middle` on to the front of the output.
static void rotate_output(const segment *self, size_t middle) {
    sort_job in_place = *self->job;
    in_place.keys = in_place.keys_out;
    segment part = segment_for(&in_place, self->keys.team, NULL);
    const size_t first = self->out, length = self->keys.length;
    cpu_move_all(segment_at(&part, first, first, middle), true);
    cpu_move_all(segment_at(&part, first + middle, first + middle, length - middle), true);
    cpu_move_all(segment_at(&part, first, first, length), true);
}

// For keys alone, on one thread, that do not fit the cache. Keys with many ties need few splits, so encoding
// and decoding would take a fifth of their time. Here the first split happens during the encoding, and
// integers that seem not to be negative are their own words, which need no decoding.
static void sort_in_two_parts(word_array *result) {
    const key_array *keys = &result->segment->keys;
    const cpu_kernels *kernels = team_kernels(keys->team);
    const size_t length = keys->length, width = result->format.width;
    uint64_t sample[PIVOT_SAMPLE];
    for (size_t i = 0; i < PIVOT_SAMPLE; i++)
        sample[i] = ordered_bits(keys->order, sample_key(keys, i, PIVOT_SAMPLE));
    kernels->sort(sample, PIVOT_SAMPLE, sizeof *sample, 0, (cpu_scratch){0});

    key_order order = *keys->order;
    const bool ascends = (order.flip & 1) == 0;
    result->unpacked =
        order.kind == KEY_INTEGER && ascends && sample[0] >= order.flip && result->words == result->keys_out;
    if (result->unpacked) order.flip = 0;
    first_split self = {.keys = {&order, keys->bits, length, keys->team},
                        .format = bare_format(&order),
                        .words = result->words,
                        .pivot = sample[PIVOT_SAMPLE / 2 - 1] ^ keys->order->flip ^ order.flip};

    const size_t last = length - FEWEST_SPLIT_WORDS;
    if (!cpu_for_each_stretch(keys->team, last, split_stretch, &self)) return;
    char *gap = self.words + self.lows * width;
    result->format.lossy = encode_bare(&self.keys, last, FEWEST_SPLIT_WORDS, gap) || self.lossy;
    self.lows += kernels->split(gap, FEWEST_SPLIT_WORDS, width, self.pivot);
    cpu_sort_words(&self.keys, &self.format, self.words, self.lows);
    cpu_sort_words(&self.keys, &self.format, self.words + self.lows * width, length - self.lows);

    const size_t negatives_start =
        order.flip == keys->order->flip ? length : lower_bound(self.words, length, width, order.sign);
    if (negatives_start < length) rotate_output(result->segment, negatives_start);
}

typedef struct encoding {
    const word_array *result;
    atomic_bool lossy;
} encoding;

SPECIALIZED void encode_stretch(void *context, stretch part) {
    encoding *self = context;
    const word_array *result = self->result;
    char *words = result->words + part.start * result->format.width;
    if (encode_range(&result->segment->keys, &result->format, part.start, part.end - part.start, words))
        self->lossy = true;
}

void cpu_sort_directly(word_array *result) {
    const key_array *keys = &result->segment->keys;
    const bool is_long = keys->length > FEWEST_SPLIT_WORDS &&
                         keys->length * result->format.width > keys->team.call->tuning->short_bytes;
    if (is_long && keys->team.threads == 1 && !result->format.position_bits) {
        sort_in_two_parts(result);
        return;
    }
    if (may_drop_bits(&result->format)) fit_format(&result->format, cpu_find_key_span(keys, UINT64_MAX));
    encoding state = {.result = result};
    if (!cpu_for_each_stretch(keys->team, keys->length, encode_stretch, &state)) return;
    result->format.lossy = state.lossy;
    cpu_sort_words(keys, &result->format, result->words, keys->length);
}
