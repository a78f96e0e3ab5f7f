// Sorts words in place on one thread: a counting step into small bins, then networks over runs of bins.
#ifndef LANESORT_CPU_FINISH_H
#define LANESORT_CPU_FINISH_H

#include <string.h>

#include "network.h"
#include "survey.h"

enum {
    // More bytes than this are first cut into parts that fit L2 together with their copy.
    FINISH_BYTES = 256 << 10,
    // Longer parts than this sort more slowly, so the buckets of huge arrays are cut into more of them.
    PART_BYTES = 64 << 10,
    MIN_CUT_BITS = 6,
    MAX_CUT_BITS = 8,
};

SPECIALIZED size_t window_length(size_t width) { return WINDOW_VECTORS * vector_lanes(width); }
SPECIALIZED size_t network_limit(size_t width) { return MAX_NETWORK_VECTORS * vector_lanes(width); }

SPECIALIZED void sort_few_as(const void *from, void *to, size_t count, size_t width) {
    const size_t lanes = vector_lanes(width);
    if (count <= lanes) {
        network_sort(from, to, count, 1, width);
    } else if (count <= 2 * lanes) {
        network_sort(from, to, count, 2, width);
    } else if (count <= 4 * lanes) {
        network_sort(from, to, count, 4, width);
    } else if (count <= 8 * lanes) {
        network_sort(from, to, count, 8, width);
    } else {
        network_sort(from, to, count, MAX_NETWORK_VECTORS, width);
    }
}

// Sorts up to network_limit words with the smallest network that holds them.
__attribute__((noinline)) static void sort_few(const void *from, void *to, size_t count, size_t width) {
    width == 4 ? sort_few_as(from, to, count, 4) : sort_few_as(from, to, count, 8);
}

// A word's bin is (word - base) >> shift.
typedef struct binning {
    uint64_t base;
    unsigned shift;
    size_t count;
    uint32_t *bounds;
} binning;

SPECIALIZED size_t bin_of(binning bins, uint64_t word) { return (word - bins.base) >> bins.shift; }

// Afterwards `bounds` holds the length of each bin.
SPECIALIZED binning count_bins(const char *words, size_t count, size_t width, uint32_t *bounds) {
    // An average bin fills about an eighth of a window: larger ones waste more of it, smaller ones cost more
    // counters.
    unsigned bits = (unsigned)min_of(bit_length(count * 4 / window_length(width)), MAX_BIN_BITS);
    if (count * width > FINISH_BYTES)
        bits = (unsigned)min_of(max_of(bit_length((count * width - 1) / PART_BYTES), MIN_CUT_BITS),
                                MAX_CUT_BITS);
    const word_span span = find_span(words, count, width);
    binning bins = {span.min, shift_to_fit(span.max - span.min, bits), 0, bounds};
    bins.count = bin_of(bins, span.max) + 1;

    memset(bounds, 0, bins.count * sizeof *bounds);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) bounds[bin_of(bins, element_load(words, i, width))]++;
    return bins;
}

// Where each bin is one value, the counts are the result.
SPECIALIZED void fill_bins(char *words, binning bins, size_t width) {
    for (size_t bin = 0; bin < bins.count; bin++) {
        const size_t length = bins.bounds[bin];
        for (size_t i = 0; i < length; i++) element_store(words, i, width, bins.base + bin);
        words += length * width;
    }
}

// Copies the words to the spare array, ordered by bin. Afterwards `bounds` holds where each bin ends.
SPECIALIZED void distribute(const char *words, size_t count, size_t width, binning bins, char *spare) {
    uint32_t total = 0;
    for (size_t bin = 0; bin < bins.count; bin++) {
        const uint32_t start = total;
        total += bins.bounds[bin];
        bins.bounds[bin] = start;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = element_load(words, i, width);
        element_store(spare, bins.bounds[bin_of(bins, word)]++, width, word);
    }
}

// Sorts the distributed words back into `range`, except for crowds: bins too long for a window. Those come
// back unsorted and are added to `pending`, whose new end is returned.
//
// A window starts at a bin and usually ends inside a later one. That bin's share of the result is junk, which
// the next window overwrites. So no window needs a mask, or waits for the stores of the one before.
SPECIALIZED word_range *sort_bins(const char *spare, binning bins, char *words, word_range range,
                                  size_t width, word_range *pending) {
    const size_t window = window_length(width);
    char *to = words + range.start * width;
    size_t start = 0;
    while (start + window < range.count) {
        const size_t cut_bin = bin_of(bins, element_load(spare, start + window, width));
        const size_t cut_start = cut_bin ? bins.bounds[cut_bin - 1] : 0;
        if (cut_start > start) {
            network_sort(spare + start * width, to + start * width, window, WINDOW_VECTORS, width);
            start = cut_start;
        } else {
            const size_t crowd = bins.bounds[cut_bin] - start;
            memcpy(to + start * width, spare + start * width, crowd * width);
            *pending++ = (word_range){(uint32_t)(range.start + start), (uint32_t)crowd};
            start += crowd;
        }
    }
    sort_few(spare + start * width, to + start * width, range.count - start, width);
    return pending;
}

// Sorts words that fit the spare array. Every crowd spans fewer bits than the range it came from, so this
// ends.
SPECIALIZED void finish(char *words, size_t count, size_t width, const word_scratch *scratch) {
    word_range *pending = scratch->pending;
    *pending++ = (word_range){0, (uint32_t)count};
    while (pending != scratch->pending) {
        const word_range range = *--pending;
        char *first = words + range.start * width;
        if (range.count <= network_limit(width)) {
            sort_few(first, first, range.count, width);
            continue;
        }
        if (!find_trend(first, range.count, width, 0).falls) continue;
        const binning bins = count_bins(first, range.count, width, scratch->bins);
        if (bins.shift == 0) {
            fill_bins(first, bins, width);
        } else {
            distribute(first, range.count, width, bins, scratch->spare);
            pending = sort_bins(scratch->spare, bins, words, range, width, pending);
        }
    }
}

// Moves the words up to `pivot` to the front, without a branch or a buffer, and counts them.
SPECIALIZED size_t split(char *words, size_t count, size_t width, uint64_t pivot) {
    size_t low_count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = element_load(words, i, width);
        element_store(words, i, width, element_load(words, low_count, width));
        element_store(words, low_count, width, word);
        low_count += word <= pivot;
    }
    return low_count;
}

SPECIALIZED uint64_t sample_median(const char *words, size_t count, size_t width) {
    uint64_t sample[MIN_WINDOW];
    for (size_t i = 0; i < MIN_WINDOW; i++) sample[i] = element_load(words, i * count / MIN_WINDOW, width);
    sort_few(sample, sample, MIN_WINDOW, sizeof *sample);
    return sample[MIN_WINDOW / 2];
}

static inline void sort_words(void *words, size_t count, size_t width, const word_scratch *scratch);

// Words that outnumber the spare array are split until they fit. After a lopsided split the next pivot halves
// the range of values, which bounds the depth on any input.
SPECIALIZED void sort_words_as(char *words, size_t count, size_t width, const word_scratch *scratch) {
    bool lopsided = false;
    while (count * width > scratch->spare_size) {
        if (!find_trend(words, count, width, 0).falls) return;
        const word_span span = find_span(words, count, width);
        const uint64_t pivot = lopsided ? span.min + (span.max - span.min) / 2
                                        : min_of(sample_median(words, count, width), span.max - 1);
        const size_t low_count = split(words, count, width, pivot);
        const size_t fewer = min_of(low_count, count - low_count);
        lopsided = !lopsided && fewer < count / 8;
        count -= fewer;
        if (fewer == low_count) {
            sort_words(words, fewer, width, scratch);
            words += fewer * width;
        } else {
            sort_words(words + count * width, fewer, width, scratch);
        }
    }
    finish(words, count, width, scratch);
}

static inline void sort_words(void *words, size_t count, size_t width, const word_scratch *scratch) {
    width == 4 ? sort_words_as(words, count, 4, scratch) : sort_words_as(words, count, 8, scratch);
}

#endif
