// Sorts words in place on one thread: a quicksort that ends in networks. Where vectors are narrow, one
// counting step into small bins replaces the last splits of words that spread evenly.
#pragma once

#include <string.h>

#include "split.h"
#include "survey.h"

enum { MAX_BINNED_BYTES = 256 << 10 };  // the words and their copy stay in L2

static void sort_range(char *words, size_t count, size_t width, word_span span, unsigned patience,
                       cpu_scratch scratch);

// A word's bin is (word - base) >> shift.
typedef struct binning {
    uint64_t base;
    unsigned shift;
    size_t count;
    uint32_t *bounds;  // first the length of each bin, and after `distribute` its end
} binning;

SPECIALIZED size_t bin_of(binning bins, uint64_t word) { return (word - bins.base) >> bins.shift; }

SPECIALIZED void distribute(const char *words, size_t count, size_t width, binning bins, char *copy) {
    for (uint32_t bin = 0, total = 0; bin < bins.count; bin++) {
        const uint32_t start = total;
        total += bins.bounds[bin];
        bins.bounds[bin] = start;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = element_load(words, i, width);
        element_store(copy, bins.bounds[bin_of(bins, word)]++, width, word);
    }
}

// A window starts at a bin and usually ends inside a later one. That bin's share of the result is junk, which
// the next window overwrites. So no window needs a mask, or waits for the stores of the one before.
SPECIALIZED void sort_bins(const char *copy, size_t count, size_t width, binning bins, char *words,
                           cpu_scratch rest) {
    const size_t window = WINDOW_VECTORS * vector_lanes(width);
    size_t start = 0;
    while (start + window < count) {
        const size_t cut_bin = bin_of(bins, element_load(copy, start + window, width));
        const size_t cut_start = cut_bin ? bins.bounds[cut_bin - 1] : 0;
        if (cut_start > start) {
            network_sort(copy + start * width, words + start * width, window, WINDOW_VECTORS, width);
            start = cut_start;
        } else {
            const size_t overfull = bins.bounds[cut_bin] - start;
            memcpy(words + start * width, copy + start * width, overfull * width);
            sort_range(words + start * width, overfull, width, (word_span){0, UINT64_MAX >> (64 - 8 * width)},
                       2 * bit_length(overfull), rest);
            start += overfull;
        }
    }
    sort_few(copy + start * width, words + start * width, count - start, width);
}

// Returns false, with the words untouched, if the scratch is too small.
SPECIALIZED bool sort_by_counting(char *words, size_t count, size_t width, word_span span,
                                  cpu_scratch scratch) {
    // An average bin fills about an eighth of a window: larger ones waste more of it, smaller ones cost more
    // counters.
    const unsigned bits =
        (unsigned)min_of(bit_length(count * 4 / WINDOW_VECTORS / vector_lanes(width)), MAX_BIN_BITS);
    binning bins = {span.min, shift_to_fit(span.max - span.min, bits), 0, (uint32_t *)(void *)scratch.bytes};
    bins.count = bin_of(bins, span.max) + 1;
    const size_t bounds_size = round_up(bins.count * sizeof *bins.bounds, 64);
    const size_t used = bounds_size + round_up(count * width, 64);
    if (used > scratch.size) return false;

    memset(bins.bounds, 0, bounds_size);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) bins.bounds[bin_of(bins, element_load(words, i, width))]++;
    if (bins.shift) {
        distribute(words, count, width, bins, scratch.bytes + bounds_size);
        sort_bins(scratch.bytes + bounds_size, count, width, bins, words,
                  (cpu_scratch){scratch.bytes + used, scratch.size - used});
        return true;
    }
    // Each bin is one value, so the counts are the result.
    for (size_t bin = 0; bin < bins.count; bin++) {
        const size_t length = bins.bounds[bin];
        for (size_t i = 0; i < length; i++) element_store(words, i, width, bins.base + bin);
        words += length * width;
    }
    return true;
}

// `span` holds all words. After `patience` splits each pivot halves the span, which bounds the time on any
// input.
SPECIALIZED void sort_range_as(char *words, size_t count, size_t width, word_span span, unsigned patience,
                               cpu_scratch scratch) {
    const size_t lanes = vector_lanes(width);
    while (span.min < span.max) {
        if (count <= MAX_NETWORK_VECTORS * lanes) {
            sort_few(words, words, count, width);
            return;
        }
        char sample[sizeof(vector)];
        sample_medians(words, count, width, sample);
        uint64_t pivot = element_load(sample, (lanes - 1) / 2, width);
        const bool may_count = (width & BINNED_WIDTHS) && count * width <= MAX_BINNED_BYTES;
        if (may_count ||
            (lanes > 1 && element_load(sample, 0, width) == element_load(sample, lanes - 1, width))) {
            span = find_span(words, count, width);
            if (span.min == span.max) return;
        }
        // A median near an end of the span tells of words that would crowd into few bins.
        const uint64_t margin = (span.max - span.min) / 8;
        if (may_count && pivot - span.min >= margin && span.max - pivot >= margin &&
            sort_by_counting(words, count, width, span, scratch))
            return;

        pivot = patience ? min_of(pivot, span.max - 1) : span.min + (span.max - span.min) / 2;
        patience -= patience > 0;
        const size_t lows = split(words, count, width, pivot);
        sort_range(words, lows, width, (word_span){span.min, pivot}, patience, scratch);
        words += lows * width;
        count -= lows;
        span.min = pivot + 1;
    }
}

static void sort_range(char *words, size_t count, size_t width, word_span span, unsigned patience,
                       cpu_scratch scratch) {
    width == 4 ? sort_range_as(words, count, 4, span, patience, scratch)
               : sort_range_as(words, count, 8, span, patience, scratch);
}

static void sort_words(void *words, size_t count, size_t width, cpu_scratch scratch) {
    if (count > MAX_NETWORK_VECTORS * vector_lanes(width) && !find_trend(words, count, width, 0).falls)
        return;
    sort_range(words, count, width, (word_span){0, UINT64_MAX >> (64 - 8 * width)}, 2 * bit_length(count),
               scratch);
}
