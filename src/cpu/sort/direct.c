// Encodes the keys as they lie, and leaves the rest to the kernels' sort.
#include "cpu/sort/methods.h"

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
    if (may_drop_bits(&result->format)) fit_format(&result->format, cpu_find_key_span(keys, UINT64_MAX));
    encoding state = {.result = result};
    if (!cpu_for_each_stretch(keys->team, keys->length, encode_stretch, &state)) return;
    result->format.lossy = state.lossy;
    cpu_sort_words(keys, &result->format, result->words, keys->length);
}
