// Sorts words exactly, though the ranks in them may have lost their low bits to the positions.
#include "segment.h"

enum { LONGEST_STRIDE = 64 };

// How many words agree with the first above `mask`, given that two do.
static size_t count_ties(const char *words, size_t count, uint64_t mask) {
    const uint64_t limit = element_load(words, 0, 8) | mask;
    size_t ties = 2;
    while (ties + LONGEST_STRIDE <= count && element_load(words, ties + LONGEST_STRIDE - 1, 8) <= limit)
        ties += LONGEST_STRIDE;
    while (ties < count && element_load(words, ties, 8) <= limit) ties++;
    return ties;
}

// The bits of word i's key. Prefetches that of a later one among the `count` words.
SPECIALIZED uint64_t key_of_word(const char *keys, size_t width, const char *words, size_t i, size_t count,
                                 uint64_t mask) {
    if (i + PREFETCH_DISTANCE < count) {
        __builtin_prefetch(keys + (element_load(words, i + PREFETCH_DISTANCE, 8) & mask) * width);
    }
    return element_load(keys, element_load(words, i, 8) & mask, width == 4 ? 4 : 8);
}

void cpu_encode_anew(const segment *self, word_format format, char *words, size_t count) {
    const key_order order = *format.order;
    const char *keys = segment_keys(self, 0);
    const uint64_t mask = position_mask(&format);
    for (size_t i = 0; i < count; i++) {
        const uint64_t rank = ordered_bits(&order, key_of_word(keys, order.width, words, i, count, mask));
        element_store(words, i, 8, pack_word(&format, rank, element_load(words, i, 8) & mask));
    }
}

// The start of the first stretch of ties whose keys differ, or `count`. Most ties are between equal keys, and
// need no work. Where they are dense, reading every key costs less than a branch for each, so the stride
// grows.
SPECIALIZED size_t find_false_tie(const segment *self, const word_format *format, const char *words,
                                  size_t count, size_t width) {
    const char *keys = segment_keys(self, 0);
    const unsigned bits = format->position_bits;
    const uint64_t mask = position_mask(format);
    for (size_t i = 0, stride = 1;;) {
        const size_t gap = self->team.tuning->kernels->find_tie(words + i * 8, count - i, bits);
        i += gap;
        if (i == count) return count;
        stride = gap < 4 ? min_of(2 * stride, LONGEST_STRIDE) : 1;
        uint64_t key = key_of_word(keys, width, words, i, count, mask);
        for (const size_t end = min_of(i + stride, count - 1); i < end; i++) {
            const uint64_t word = element_load(words, i, 8);
            const uint64_t next_key = key_of_word(keys, width, words, i + 1, count, mask);
            // One comparison for "the words tie and the keys do not", since either half is unpredictable.
            if ((word ^ element_load(words, i + 1, 8)) >> bits < (uint64_t)(key != next_key)) {
                while (i && element_load(words, i - 1, 8) >= (word & ~mask)) i--;
                return i;
            }
            key = next_key;
        }
    }
}

static size_t find_unsettled(const segment *self, const word_format *format, const char *words,
                             size_t count) {
    if (!format->dropped_bits)
        return self->team.tuning->kernels->find_tie(words, count, format->position_bits);
    return format->order->width == 4 ? find_false_tie(self, format, words, count, 4)
                                     : find_false_tie(self, format, words, count, 8);
}

// Recurses through the ties, taking at each level as many bits of the ranks as a word has room for.
void cpu_sort_words(const segment *self, word_format format, char *words, size_t count,
                    const word_scratch *scratch) {
    self->team.tuning->kernels->sort(words, count, format.width, scratch);
    if (hides_order(&format)) cpu_settle_ties(self, format, words, count, scratch);
}

// Each stretch of ties is encoded anew from the next bits of its keys. The bits that it shares fall off the
// top.
void cpu_settle_ties(const segment *self, word_format format, char *words, size_t count,
                     const word_scratch *scratch) {
    word_format next = format;
    next.dropped_bits -= (unsigned)min_of(format.dropped_bits, 64 - format.position_bits);
    for (size_t start = 0, length = 0;; start += length) {
        start += find_unsettled(self, &format, words + start * 8, count - start);
        if (start == count) return;
        char *ties = words + start * 8;
        length = count_ties(ties, count - start, position_mask(&format));
        if (format.dropped_bits) cpu_encode_anew(self, next, ties, length);
        cpu_sort_words(self, next, ties, length, scratch);
    }
}

void cpu_sort_short(const segment *self, word_format *format, char *words) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    if (may_drop_bits(format)) {
        const word_format ranks = rank_format(format->order);
        kernels->encode(&ranks, segment_keys(self, 0), self->length, 0, words);
        fit_format(format, kernels->find_span(words, self->length, ranks.width));
    }
    format->lossy = kernels->encode(format, segment_keys(self, 0), self->length, 0, words);
    cpu_sort_words(self, *format, words, self->length, self->team.scratch);
}
