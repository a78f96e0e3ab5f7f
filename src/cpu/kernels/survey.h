// What a look at words tells before they move: their range, their order, their cells.
#pragma once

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
    store_comparable(extremes, 0, width, low);
    store_comparable(extremes, lanes, width, high);
    for (size_t lane = 0; lane < 2 * lanes; lane++)
        span = span_with(span, element_load(extremes, lane, width));
    for (; i < count; i++) span = span_with(span, element_load(words, i, width));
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
            const vector before = load_words(words, i - 1, width) ^ to_comparable;
            const vector word = load_words(words, i, width) ^ to_comparable;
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
        const vector differences = load_words(words, i, 8) ^ load_words(words, i + 1, 8);
        if (vector_any(vector_equal(vector_shift_right(differences, vector_of(position_bits, 8), 8),
                                    vector_of(0, 8), 8))) {
            break;
        }
    }
    for (; i + 1 < count; i++) {
        if ((element_load(words, i, 8) ^ element_load(words, i + 1, 8)) >> position_bits == 0) return i;
    }
    return count;
}

SPECIALIZED vector find_cells(cell_grid grid, vector words, size_t width) {
    const vector floor = vector_comparable(vector_of(grid.floor, width), width);
    const vector reach = vector_comparable(vector_of(grid.reach, width), width);
    // A comparable word minus a plain one is the comparable form of their difference.
    const vector offset = vector_subtract(vector_max(vector_comparable(words, width), floor, width),
                                          vector_of(grid.low, width), width);
    return vector_shift_right(vector_comparable(vector_min(offset, reach, width), width),
                              vector_of(grid.shift, width), width);
}

SPECIALIZED bool classify_as(cell_grid grid, const void *words, size_t count, size_t width, uint32_t *cells) {
    const size_t lanes = vector_lanes(width);
    const vector first = find_cells(grid, vector_of(element_load(words, 0, width), width), width);
    vector differences = vector_of(0, width);
    for (size_t i = 0; i < count; i += lanes) {
        const size_t present = min_of(lanes, count - i);
        const vector found = find_cells(grid, vector_load(words, i, present, width, width), width);
        vector_store(cells, i, present, sizeof *cells, width, found);
        differences |= (found ^ first) & vector_first_lanes(present, width);
    }
    return !vector_any(differences);
}

// Plain C, which compilers turn into vector code where the instruction set counts leading zeros.
SPECIALIZED void classify_by_logarithm(uint64_t centre, const void *words, size_t count, size_t width,
                                       uint32_t *restrict cells) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = element_load(words, i, width), below = -(uint64_t)(word < centre);
        const uint64_t distance = (word - centre) ^ below;
        const uint64_t exponent =
            (uint64_t)(63 - MANTISSA_BITS - __builtin_clzll(distance | 1 << MANTISSA_BITS));
        cells[i] = (uint32_t)(CENTRE_CELL + (((exponent << MANTISSA_BITS) + (distance >> exponent)) ^ below));
    }
}

SPECIALIZED void cut_cells(const cell_grid *grid, const void *words, size_t count, size_t width,
                           uint32_t *cells) {
    const size_t lanes = vector_lanes(width), heavy_count = grid->heavy_count;
    for (size_t i = 0; heavy_count && i < count; i += lanes) {
        const size_t present = min_of(lanes, count - i);
        const vector word = vector_comparable(vector_load(words, i, present, width, width), width);
        vector cell = vector_add(vector_load(cells, i, present, sizeof *cells, width),
                                 vector_of(heavy_count, width), width);
        for (size_t j = 0; j < heavy_count; j++) {
            const vector heavy = vector_comparable(vector_of(grid->heavy[j], width), width);
            cell = vector_add(cell,
                              vector_subtract(vector_greater(heavy, word, width),
                                              vector_greater(word, heavy, width), width),
                              width);
        }
        vector_store(cells, i, present, sizeof *cells, width, cell);
    }
}

static inline bool classify(const cell_grid *grid, const void *words, size_t count, size_t width,
                            uint32_t *cells) {
    bool one_cell = false;
    if (grid->logarithmic) {
        width == 4 ? classify_by_logarithm(grid->low, words, count, 4, cells)
                   : classify_by_logarithm(grid->low, words, count, 8, cells);
    } else {
        one_cell = width == 4 ? classify_as(*grid, words, count, 4, cells)
                              : classify_as(*grid, words, count, 8, cells);
    }
    width == 4 ? cut_cells(grid, words, count, 4, cells) : cut_cells(grid, words, count, 8, cells);
    return one_cell && !grid->heavy_count;
}
