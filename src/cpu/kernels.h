// The single-threaded loops of the CPU back end, compiled once for each instruction set.
//
// They sort words: unsigned integers of 4 or 8 bytes that hold a key's rank above, if it is carried, the
// key's position. Equal words are interchangeable, so no kernel needs to be stable.
#ifndef LANESORT_CPU_KERNELS_H
#define LANESORT_CPU_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/element.h"
#include "core/key_order.h"

enum {
    BLOCK_LENGTH = 512,  // keys that pass from kernel to kernel at once, in arrays on the stack
    MAX_BIN_BITS = 12,   // the counters of a counting step stay in L1
    MERGE_PADDING = 16,  // the words that a merge takes in one step
    MIN_WINDOW = 16,     // the fewest words that any instruction set sorts in one network
};

// Vectors that straddle cache lines load and store at half the rate.
#define BLOCK_ALIGNED _Alignas(64)

// word = ((rank - base) >> dropped_bits) << position_bits | position
typedef struct word_format {
    const key_order *order;
    size_t width;
    unsigned position_bits;  // 0: no position, and the word is the rank
    unsigned dropped_bits;
    uint64_t base;
    bool lossy;  // whether `encode` has said so of any key
} word_format;

static inline uint64_t position_mask(const word_format *format) {
    return ((uint64_t)1 << format->position_bits) - 1;
}

static inline uint64_t pack_word(const word_format *format, uint64_t rank, size_t position) {
    if (format->position_bits == 0) return rank;
    return (rank - format->base) >> format->dropped_bits << format->position_bits | position;
}

// The format of bare ranks.
static inline word_format rank_format(const key_order *order) {
    return (word_format){.order = order, .width = order->width == 8 ? 8 : 4};
}

typedef struct word_span {
    uint64_t min, max;
} word_span;

#define EMPTY_SPAN ((word_span){UINT64_MAX, 0})

static inline void span_include(word_span *span, uint64_t word) {
    span->min = min_of(span->min, word);
    span->max = max_of(span->max, word);
}

static inline bool span_holds(word_span span, uint64_t word) { return span.min <= word && word <= span.max; }

static inline word_span join_spans(word_span a, word_span b) {
    return (word_span){min_of(a.min, b.min), max_of(a.max, b.max)};
}

// What happens somewhere between a word and the next.
typedef struct word_trend {
    bool rises, falls, rises_or_ties;
} word_trend;

static inline bool is_mixed(word_trend trend) { return trend.rises && trend.falls; }

static inline word_trend join_trends(word_trend a, word_trend b) {
    return (word_trend){a.rises || b.rises, a.falls || b.falls, a.rises_or_ties || b.rises_or_ties};
}

// Cuts [low, high] into cells of 2^shift ranks. Ranks outside fall into the first or the last cell.
typedef struct cell_grid {
    uint64_t low, high;
    unsigned shift;
} cell_grid;

typedef struct word_range {
    uint32_t start, count;
} word_range;

// One thread's memory for sorting words.
typedef struct word_scratch {
    char *spare;
    size_t spare_size;    // in bytes; below 4 GB, so that 32 bits count its words
    uint32_t *bins;       // for as many bins as `spare` has words, up to 2^MAX_BIN_BITS
    word_range *pending;  // one for every MIN_WINDOW words of `spare`, and one more
} word_scratch;

typedef struct cpu_kernels {
    // Returns whether some key is lossy, which means that its word does not determine its bits: -0, a NaN, a
    // bool above 1, or a key whose dropped bits are not all zero.
    bool (*encode)(const word_format *format, const void *keys, size_t count, size_t first_position,
                   void *words);

    // The inverse. A lossy key comes out as another of its rank, unless bits were dropped. `keys` may be
    // `words`.
    void (*decode)(const word_format *format, const void *words, size_t count, void *keys);

    // Writes each word's position plus `first_index`. `indices` may be `words`.
    void (*extract_indices)(const word_format *format, const void *words, size_t count, size_t first_index,
                            void *indices, size_t index_width);

    // Returns whether all of the `count` > 0 ranks fall into one cell.
    bool (*classify)(const cell_grid *grid, const void *ranks, size_t count, size_t width, uint32_t *cells);

    // Needs `count` > 0.
    word_span (*find_span)(const void *words, size_t count, size_t width);

    // Of the words XORed with `flip`, which lets integer keys stand for their ranks. Returns early for words
    // in no order.
    word_trend (*find_trend)(const void *words, size_t count, size_t width, uint64_t flip);

    // The first 8-byte word that differs from the next in nothing but its position, or `count`.
    size_t (*find_tie)(const void *words, size_t count, unsigned position_bits);

    // Merges two sorted arrays, each followed by MERGE_PADDING words of all ones.
    void (*merge)(const void *a, size_t a_count, const void *b, size_t b_count, size_t width, void *merged);

    // Sorts any number of words in place, faster if they fit the scratch.
    void (*sort)(void *words, size_t count, size_t width, const word_scratch *scratch);
} cpu_kernels;

const cpu_kernels *cpu_portable_kernels(void);

// Only in builds that define LANESORT_AVX2, and only to be called on a processor that has it.
const cpu_kernels *cpu_avx2_kernels(void);

#endif
