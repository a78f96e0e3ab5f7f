// Sorts words in place on one thread: a quicksort that ends in networks. Where vectors are narrow, one
// counting step into small bins replaces the last splits of words that spread evenly.
#pragma once

#include <string.h>

#include "split.h"
#include "survey.h"

enum { MAX_BINNED_BYTES = 256 << 10 };  // the words and their copy stay in L2

static void sort_words(void *words, size_t count, size_t width, cpu_scratch scratch);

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

// Sorts the distributed copy back into `words`, except for bins that are longer than a window. Returns
// whether there are such overfull bins.
//
// A window starts at a bin and usually ends inside a later one. That bin's share of the result is junk, which
// the next window overwrites. So no window needs a mask, or waits for the stores of the one before.
SPECIALIZED bool sort_bins(const char *copy, size_t count, size_t width, binning bins, char *words) {
    const size_t window = WINDOW_VECTORS * vector_lanes(width);
    bool overfull = false;
    size_t start = 0;
    while (start + window < count) {
        const size_t cut_bin = bin_of(bins, element_load(copy, start + window, width));
        const size_t cut_start = cut_bin ? bins.bounds[cut_bin - 1] : 0;
        if (cut_start > start) {
            network_sort(copy + start * width, words + start * width, window, WINDOW_VECTORS, width);
            start = cut_start;
        } else {
            memcpy(words + start * width, copy + start * width, (bins.bounds[cut_bin] - start) * width);
            start = bins.bounds[cut_bin];
            overfull = true;
        }
    }
    sort_few(copy + start * width, words + start * width, count - start, width);
    return overfull;
}

// Returns false, with the words untouched, if the scratch is too small.
SPECIALIZED bool sort_by_bins(char *words, size_t count, size_t width, word_span span, cpu_scratch scratch) {
    // An average bin fills about an eighth of a window: larger ones waste more of it, smaller ones cost more
    // counters.
    const size_t window = WINDOW_VECTORS * vector_lanes(width);
    const unsigned bits = (unsigned)min_of(bit_length(count * 4 / max_of(window, 1)), MAX_BIN_BITS);
    binning bins = {span.min, shift_to_fit(span.max - span.min, bits), 0, (uint32_t *)(void *)scratch.bytes};
    bins.count = bin_of(bins, span.max) + 1;
    const size_t bounds_size = round_up(bins.count * sizeof *bins.bounds, 64);
    if (bounds_size + count * width > scratch.size) return false;
    const cpu_scratch rest = {scratch.bytes + bounds_size, scratch.size - bounds_size};

    memset(bins.bounds, 0, bounds_size);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) bins.bounds[bin_of(bins, element_load(words, i, width))]++;
    if (bins.shift == 0) {
        // Each bin is one value, so the counts are the result.
        for (size_t bin = 0, start = 0; bin < bins.count; bin++) {
            for (const size_t end = start + bins.bounds[bin]; start < end; start++)
                element_store(words, start, width, bins.base + bin);
        }
        return true;
    }
    distribute(words, count, width, bins, rest.bytes);
    const bool overfull = sort_bins(rest.bytes, count, width, bins, words);
    for (size_t bin = 0, start = 0; overfull && bin < bins.count; start = bins.bounds[bin++]) {
        if (bins.bounds[bin] - start > window)
            sort_words(words + start * width, bins.bounds[bin] - start, width, rest);
    }
    return true;
}

// What stays the same throughout a sort. The rest travels in registers, since copies of it would stall.
typedef struct sorter {
    size_t width;
    cpu_scratch scratch;
} sorter;

static void sort_range(const sorter *self, char *words, size_t count, word_span span, unsigned patience);

// `span` holds all the words. After `patience` splits each pivot halves it, which bounds the time on any
// input.
SPECIALIZED void sort_range_as(const sorter *self, char *words, size_t count, word_span span,
                               unsigned patience, size_t width) {
    const size_t lanes = vector_lanes(width);
    while (span.min < span.max && count > network_length(width)) {
        char sample[sizeof(vector)];
        sample_medians(words, count, width, sample);
        const uint64_t median = element_load(sample, (lanes - 1) / 2, width);
        const bool may_bin = WINDOW_VECTORS > 0 && count * width <= MAX_BINNED_BYTES;
        const bool may_all_tie =
            lanes > 1 && element_load(sample, 0, width) == element_load(sample, lanes - 1, width);
        if (may_bin || may_all_tie) span = find_span(words, count, width);
        if (span.min == span.max) return;

        // A median near an end of the span tells of words that would fall into a few bins.
        if (may_bin && min_of(median - span.min, span.max - median) >= (span.max - span.min) / 32 &&
            sort_by_bins(words, count, width, span, self->scratch))
            return;

        const uint64_t pivot = patience ? min_of(median, span.max - 1) : span.min + (span.max - span.min) / 2;
        patience -= patience > 0;
        const size_t lows = split(words, count, width, pivot);
        sort_range(self, words, lows, (word_span){span.min, pivot}, patience);
        words += lows * width;
        count -= lows;
        span.min = pivot + 1;
    }
    if (span.min < span.max) sort_few(words, words, count, width);
}

static void sort_range(const sorter *self, char *words, size_t count, word_span span, unsigned patience) {
    self->width == 4 ? sort_range_as(self, words, count, span, patience, 4)
                     : sort_range_as(self, words, count, span, patience, 8);
}

static void sort_words(void *words, size_t count, size_t width, cpu_scratch scratch) {
    if (count <= network_length(width)) {
        sort_few(words, words, count, width);
    } else if (find_trend(words, count, width, 0).falls) {
        const sorter self = {width,
                             {scratch.bytes, min_of(scratch.size, kernel_scratch_size(count * width))}};
        sort_range(&self, words, count, (word_span){0, UINT64_MAX >> (64 - 8 * width)},
                   2 * bit_length(count));
    }
}
