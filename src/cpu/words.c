// Sorts words exactly, though the ranks in them may have lost their low bits to the positions.
#include "segment.h"

// NOLINTBEGIN(misc-no-recursion): each level takes as many bits of the ranks as a word has room for

void cpu_sort_words(const segment *self, word_format format, char *words, size_t count,
                    const word_scratch *scratch) {
    self->team.tuning->kernels->sort(words, count, format.width, scratch);
    if (format.dropped_bits) cpu_settle_ties(self, format, words, count, scratch);
}

// Each stretch of ties is encoded anew from the next bits of its keys. The bits that it shares fall off the
// top.
void cpu_settle_ties(const segment *self, word_format format, char *words, size_t count,
                     const word_scratch *scratch) {
    const key_order order = *format.order;
    const char *keys = segment_keys(self, 0);
    const uint64_t position_mask = ((uint64_t)1 << format.position_bits) - 1;
    const bool has_next_bits = format.dropped_bits != 0;
    format.dropped_bits -= (unsigned)min_size(format.dropped_bits, 64 - format.position_bits);
    for (size_t end = 0;;) {
        const size_t start =
            end + self->team.tuning->kernels->find_tie(words + end * 8, count - end, format.position_bits);
        if (start == count) return;
        const uint64_t limit = element_load(words, start, 8) | position_mask;
        uint64_t previous = 0;
        bool falls = false;
        for (end = start; end < count && element_load(words, end, 8) <= limit; end++) {
            uint64_t word = element_load(words, end, 8);
            if (has_next_bits) {
                const uint64_t later = element_load(words, min_size(end + PREFETCH_DISTANCE, count - 1), 8);
                __builtin_prefetch(keys + (later & position_mask) * order.width);
                const size_t position = word & position_mask;
                word = pack_word(&format,
                                 key_rank(&order, element_load(keys, position, order.width == 4 ? 4 : 8)),
                                 position);
                element_store(words, end, 8, word);
            }
            falls |= word < previous;
            previous = word;
        }
        if (falls || format.dropped_bits)
            cpu_sort_words(self, format, words + start * 8, end - start, scratch);
    }
}

// NOLINTEND(misc-no-recursion)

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
