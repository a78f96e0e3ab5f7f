// Sorts words in place on one thread: a quicksort that ends in networks, or in a count of each value where
// the words lie dense. Where vectors are narrow, one step into small bins replaces the last splits of words
// that spread evenly.
//
// Words with positions mostly arrive in the order of those. Bins keep that order, and so do the splits while
// many keys tie. Such keys are then sorted as soon as they are apart from the others.
#pragma once

#include <string.h>

#include "split.h"
#include "survey.h"

enum {
    MAX_BINNED_BYTES = 256 << 10,  // the words and their copy stay in L2
    // Bins are slow on shuffled ties. Without bins, the networks sort fewer ties than this faster than stable
    // splits.
    FEWEST_STABLE_WORDS = WINDOW_VECTORS ? 256 : 2048,
    MOST_STABLE_TURNS = 8,  // each turn of a stable split moves the high words of all before it
};

static void sort_words(void *words, size_t count, size_t width, unsigned position_bits, cpu_scratch scratch);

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
SPECIALIZED bool sort_by_bins(char *words, size_t count, size_t width, word_span span, unsigned position_bits,
                              cpu_scratch scratch) {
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
    distribute(words, count, width, bins, rest.bytes);
    const bool overfull = sort_bins(rest.bytes, count, width, bins, words);
    for (size_t bin = 0, start = 0; overfull && bin < bins.count; start = bins.bounds[bin++]) {
        if (bins.bounds[bin] - start > window)
            sort_words(words + start * width, bins.bounds[bin] - start, width, position_bits, rest);
    }
    return true;
}

// Writes the words anew from the count of each value in `span`.
SPECIALIZED void sort_by_counts(char *words, size_t count, size_t width, word_span span, uint32_t *counts) {
    const size_t lanes = vector_lanes(width);
    memset(counts, 0, (span.max - span.min + 1) * sizeof *counts);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) counts[element_load(words, i, width) - span.min]++;

    // Every value writes a whole vector, of which the next overwrites the excess, so that a rare value costs
    // no unpredictable branch.
    for (size_t value = 0, start = 0; start < count; start += counts[value++]) {
        const vector word = vector_of(span.min + value, width);
        size_t i = start;
        do {
            if (i + lanes <= count) vector_store(words, i, lanes, width, width, word);
            if (i + lanes > count) vector_store(words, i, count - i, width, width, word);
        } while ((i += lanes) < start + counts[value]);
    }
}

// Whether a quarter of a sample repeats a key. If so, `*pivot` becomes a cut beside the median key.
static bool ties_abound(const char *words, size_t count, unsigned position_bits, word_span span,
                        uint64_t *pivot) {
    enum { SAMPLES = 32 };
    uint64_t sample[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        sample[i] = element_load(words, i * count / SAMPLES, 8) >> position_bits;
    sort_words(sample, SAMPLES, 8, 0, (cpu_scratch){0});
    const uint64_t median = sample[SAMPLES / 2];
    size_t ties = 0, lesser = 0, greater = 0;
    for (size_t i = 0; i + 1 < SAMPLES; i++) {
        ties += sample[i] == sample[i + 1];
        lesser += sample[i] < median;
        greater += sample[i + 1] > median;
    }
    if (ties < SAMPLES / 4) return false;
    const bool cuts_below = lesser > greater || median == span.max >> position_bits;
    *pivot = ((median + !cuts_below) << position_bits) - 1;
    return true;
}

static inline bool is_point(word_span span) { return span.min == span.max; }

// What stays the same throughout a sort. The rest travels in registers, since copies of it would stall.
typedef struct sorter {
    size_t width;
    cpu_scratch scratch;
} sorter;

static void sort_range(const sorter *self, char *words, size_t count, word_span span, unsigned patience,
                       unsigned position_bits);

// `span` holds all the words. After `patience` splits each pivot halves it, which bounds the time on any
// input. `position_bits` becomes 0 once the ties are shuffled.
SPECIALIZED void sort_range_as(const sorter *self, char *words, size_t count, word_span span,
                               unsigned patience, unsigned position_bits, size_t width) {
    const size_t lanes = vector_lanes(width);
    while (span.min < span.max && count > network_length(width)) {
        if (position_bits && !find_trend(words, count, width, 0).falls) return;
        char sample[sizeof(vector)];
        sample_medians(words, count, width, sample);
        const uint64_t median = element_load(sample, (lanes - 1) / 2, width);
        const uint64_t spread = element_load(sample, lanes - 1, width) - element_load(sample, 0, width);

        // Counting costs as much as the splits that set apart one value for each lane.
        const bool may_count = spread >= lanes - 1 && spread < count && count <= UINT32_MAX;

        // The exact span costs a read, which pays if it may show that all words tie, or lie dense. Splits
        // have bounded all ranges but the lowest from below.
        const bool may_bin = WINDOW_VECTORS > 0 && count * width <= MAX_BINNED_BYTES;
        const bool may_all_tie = lanes > 1 && spread == 0 && is_point(find_span(words, 2 * lanes, width));
        if (may_bin || may_all_tie || (may_count && span.min == 0)) span = find_span(words, count, width);
        if (is_point(span)) return;

        const uint64_t reach = span.max - span.min;
        if (may_count && reach < min_of(count, self->scratch.size / sizeof(uint32_t))) {
            sort_by_counts(words, count, width, span, (uint32_t *)(void *)self->scratch.bytes);
            return;
        }
        // Few values, or a median near an end of the span, tell of words that would fall into a few bins.
        if (may_bin && (position_bits ? reach >> position_bits >= 4 : reach >= count) &&
            min_of(median - span.min, span.max - median) >= reach / 32 &&
            sort_by_bins(words, count, width, span, position_bits, self->scratch))
            return;

        uint64_t pivot = median;
        const bool stable = position_bits && count >= FEWEST_STABLE_WORDS &&
                            count * width <= MOST_STABLE_TURNS * self->scratch.size &&
                            ties_abound(words, count, position_bits, span, &pivot);
        if (!stable) position_bits = 0;
        pivot = patience ? max_of(min_of(pivot, span.max - 1), span.min) : span.min + reach / 2;
        patience -= patience > 0;
        const size_t lows =
            stable ? split_stably(words, count, pivot, self->scratch) : split(words, count, width, pivot);
        sort_range(self, words, lows, (word_span){span.min, pivot}, patience, position_bits);
        words += lows * width;
        count -= lows;
        span.min = pivot + 1;
    }
    if (span.min < span.max) sort_few(words, words, count, width);
}

static void sort_range(const sorter *self, char *words, size_t count, word_span span, unsigned patience,
                       unsigned position_bits) {
    self->width == 4 ? sort_range_as(self, words, count, span, patience, 0, 4)
                     : sort_range_as(self, words, count, span, patience, position_bits, 8);
}

static void sort_words(void *words, size_t count, size_t width, unsigned position_bits, cpu_scratch scratch) {
    if (count <= network_length(width)) {
        sort_few(words, words, count, width);
    } else if (find_trend(words, count, width, 0).falls) {
        const sorter self = {width,
                             {scratch.bytes, min_of(scratch.size, kernel_scratch_size(count * width))}};
        sort_range(&self, words, count, (word_span){0, UINT64_MAX >> (64 - 8 * width)}, 2 * bit_length(count),
                   position_bits);
    }
}
