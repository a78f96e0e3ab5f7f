// Sorts words exactly, though the ranks in them may have lost their low bits to the positions.
#include "segment.h"

enum { NEIGHBOURS = 64 };

// How many words agree with the first above `mask`, given that two do.
static size_t count_ties(const char *words, size_t count, uint64_t mask) {
    const uint64_t limit = element_load(words, 0, 8) | mask;
    size_t ties = 2;
    while (ties + NEIGHBOURS <= count && element_load(words, ties + NEIGHBOURS - 1, 8) <= limit)
        ties += NEIGHBOURS;
    while (ties < count && element_load(words, ties, 8) <= limit) ties++;
    return ties;
}

// Whether the next words come from neighbouring keys, as heavy ties in ordered input do.
static bool are_neighbours(const cpu_kernels *kernels, const char *words) {
    return element_load(words, NEIGHBOURS - 1, 8) - element_load(words, 0, 8) == NEIGHBOURS - 1 &&
           !kernels->find_trend(words, NEIGHBOURS, 8).falls;
}

// Encodes the keys at the positions of `count` words. The keys of up to `readable` words are prefetched.
static void encode_anew(const segment *self, word_format format, char *words, size_t count, size_t readable) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    const key_order order = *format.order;
    const char *keys = segment_keys(self, 0);
    const uint64_t mask = position_mask(&format);
    for (size_t start = 0; start < count; start += NEIGHBOURS) {
        const size_t end = min_size(start + NEIGHBOURS, count);
        if (end - start == NEIGHBOURS && are_neighbours(kernels, words + start * 8)) {
            const size_t first = element_load(words, start, 8) & mask;
            kernels->encode(&format, keys + first * order.width, NEIGHBOURS, first, words + start * 8);
            continue;
        }
        for (size_t i = start; i < end; i++) {
            const size_t later = element_load(words, min_size(i + PREFETCH_DISTANCE, readable - 1), 8) & mask;
            const size_t position = element_load(words, i, 8) & mask;
            __builtin_prefetch(keys + later * order.width);
            const uint64_t bits = element_load(keys, position, order.width == 4 ? 4 : 8);
            element_store(words, i, 8, pack_word(&format, key_rank(&order, bits), position));
        }
    }
}

// Recurses through the ties, taking at each level as many bits of the ranks as a word has room for.
void cpu_sort_words(const segment *self, word_format format, char *words, size_t count,
                    const word_scratch *scratch) {
    self->team.tuning->kernels->sort(words, count, format.width, scratch);
    if (format.dropped_bits) cpu_settle_ties(self, format, words, count, scratch);
}

// Each stretch of ties is encoded anew from the next bits of its keys. The bits that it shares fall off the
// top.
void cpu_settle_ties(const segment *self, word_format format, char *words, size_t count,
                     const word_scratch *scratch) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    const bool has_next_bits = format.dropped_bits != 0;
    format.dropped_bits -= (unsigned)min_size(format.dropped_bits, 64 - format.position_bits);
    for (size_t start = 0, length = 0;; start += length) {
        start += kernels->find_tie(words + start * 8, count - start, format.position_bits);
        if (start == count) return;
        char *ties = words + start * 8;
        length = count_ties(ties, count - start, position_mask(&format));
        if (has_next_bits) encode_anew(self, format, ties, length, count - start);
        if (format.dropped_bits || kernels->find_trend(ties, length, 8).falls) {
            cpu_sort_words(self, format, ties, length, scratch);
        }
    }
}

bool cpu_sort_short(const segment *self, word_format *format, char *words) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    if (may_drop_bits(format)) {
        const word_format ranks = rank_format(format->order);
        kernels->encode(&ranks, segment_keys(self, 0), self->length, 0, words);
        fit_format(format, kernels->find_span(words, self->length, ranks.width));
    }
    const bool lossy = kernels->encode(format, segment_keys(self, 0), self->length, 0, words);
    cpu_sort_words(self, *format, words, self->length, self->team.scratch);
    return lossy;
}
