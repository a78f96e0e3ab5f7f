// Segments that stay in the caches are encoded as they lie, and sorted by the kernels alone.
#include "cpu/sort/methods.h"

void cpu_sort_directly(word_array *result) {
    const key_array *keys = &result->segment->keys;
    word_format *format = &result->format;
    if (may_drop_bits(format)) fit_format(format, cpu_find_key_span(keys, UINT64_MAX));
    format->lossy = encode_range(keys, format, 0, keys->length, result->words);
    cpu_sort_words(keys, *format, result->words, keys->length);
}
