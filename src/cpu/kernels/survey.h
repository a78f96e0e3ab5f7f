// What a look at words tells before they move: their range, their order, their cells.
#ifndef LANESORT_CPU_SURVEY_H
#define LANESORT_CPU_SURVEY_H

#include "../kernels.h"
#include "vector.h"

SPECIALIZED word_span find_span_as(const void *words, size_t count, size_t width) {
    const size_t lanes = vector_lanes(width);
    word_span span = {element_load(words, 0, width), element_load(words, 0, width)};
    vector low = vector_comparable(vector_of(span.min, width), width);
    vector high = low;

    // Two vectors a round, which halves the chains of dependent minima and maxima.
    size_t i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
        const vector a = load_comparable(words, i, width);
        const vector b = load_comparable(words, i + lanes, width);
        low = vector_min(low, vector_min(a, b, width), width);
        high = vector_max(high, vector_max(a, b, width), width);
    }
    char extremes[2 * sizeof(vector)];
    vector_store(extremes, 0, lanes, width, width, vector_comparable(low, width));
    vector_store(extremes, lanes, lanes, width, width, vector_comparable(high, width));
    for (size_t lane = 0; lane < 2 * lanes; lane++) span_include(&span, element_load(extremes, lane, width));
    for (; i < count; i++) span_include(&span, element_load(words, i, width));
    return span;
}

static inline word_span find_span(const void *words, size_t count, size_t width) {
    return width == 4 ? find_span_as(words, count, 4) : find_span_as(words, count, 8);
}

SPECIALIZED word_trend find_trend_as(const void *words, size_t count, size_t width, uint64_t flip) {
    enum { STRETCH = 128 };  // words between looks at whether the answer is known
    const size_t lanes = vector_lanes(width);
    const vector to_comparable = vector_comparable(vector_of(flip, width), width);
    word_trend trend = {0};
    size_t i = 1;
    while (i + lanes <= count && !is_mixed(trend)) {
        vector rises = vector_of(0, width);
        vector falls = rises;
        vector always_falls = vector_of(UINT64_MAX, width);
        for (const size_t end = min_of(i + STRETCH, count); i + lanes <= end; i += lanes) {
            __builtin_prefetch((const char *)words + (i + BLOCK_LENGTH) * width);
            const vector before = vector_load(words, i - 1, lanes, width, width) ^ to_comparable;
            const vector word = vector_load(words, i, lanes, width, width) ^ to_comparable;
            rises |= vector_greater(word, before, width);
            falls |= vector_greater(before, word, width);
            always_falls &= vector_greater(before, word, width);
        }
        trend = join_trends(trend, (word_trend){vector_any(rises), vector_any(falls),
                                                vector_count(always_falls, width) < lanes});
    }
    for (; i < count && !is_mixed(trend); i++) {
        const uint64_t before = element_load(words, i - 1, width) ^ flip;
        const uint64_t word = element_load(words, i, width) ^ flip;
        trend = join_trends(trend, (word_trend){word > before, word < before, word >= before});
    }
    return trend;
}

static inline word_trend find_trend(const void *words, size_t count, size_t width, uint64_t flip) {
    return width == 4 ? find_trend_as(words, count, 4, flip) : find_trend_as(words, count, 8, flip);
}

static inline size_t find_tie(const void *words, size_t count, unsigned position_bits) {
    const size_t lanes = vector_lanes(8);
    size_t i = 0;
    for (; i + lanes < count; i += lanes) {
        const vector differences =
            vector_load(words, i, lanes, 8, 8) ^ vector_load(words, i + 1, lanes, 8, 8);
        if (vector_any(vector_equal(vector_shift_right(differences, position_bits, 8), vector_of(0, 8), 8))) {
            break;
        }
    }
    for (; i + 1 < count; i++) {
        if ((element_load(words, i, 8) ^ element_load(words, i + 1, 8)) >> position_bits == 0) return i;
    }
    return count;
}

SPECIALIZED vector find_cells(cell_grid grid, vector ranks, size_t width) {
    const vector low = vector_comparable(vector_of(grid.low, width), width);
    const vector high = vector_comparable(vector_of(grid.high, width), width);
    const vector clamped = vector_min(vector_max(vector_comparable(ranks, width), low, width), high, width);
    return vector_shift_right(vector_subtract(clamped, low, width), grid.shift, width);
}

SPECIALIZED bool classify_as(cell_grid grid, const void *ranks, size_t count, size_t width, uint32_t *cells) {
    const size_t lanes = vector_lanes(width);
    const vector first = find_cells(grid, vector_of(element_load(ranks, 0, width), width), width);
    vector differences = vector_of(0, width);
    for (size_t i = 0; i < count; i += lanes) {
        const size_t present = min_of(lanes, count - i);
        const vector found = find_cells(grid, vector_load(ranks, i, present, width, width), width);
        vector_store(cells, i, present, sizeof *cells, width, found);
        differences |= (found ^ first) & vector_first_lanes(present, width);
    }
    return !vector_any(differences);
}

static inline bool classify(const cell_grid *grid, const void *ranks, size_t count, size_t width,
                            uint32_t *cells) {
    return width == 4 ? classify_as(*grid, ranks, count, 4, cells)
                      : classify_as(*grid, ranks, count, 8, cells);
}

#endif
