// The single-threaded loops of the CPU back end, compiled once for each instruction set.
//
// They work on words: unsigned integers of 4 or 8 bytes that hold a key's ordered bits and, if it is carried,
// the key's position below them. Equal words are interchangeable, so no kernel needs to be stable.
#pragma once

#include <stdbool.h>

#include "core/element.h"
#include "core/key_order.h"

enum {
    BLOCK_LENGTH = 512,        // keys that pass from kernel to kernel at once, in arrays on the stack
    MERGE_PADDING = 16,        // the words that a merge takes in one step
    FEWEST_SPLIT_WORDS = 256,  // a split holds aside this many
    COUNTED_BYTES = 64,        // that a bisection compares at once
    MOST_BISECTED_ROWS = 8,    // in one call
    MOST_HEAVY_WORDS = 8,      // in a grid or a block; each costs a pass of comparisons
    MAX_BIN_BITS = 12,         // the counters with which a sort may deal words into bins stay in L1
};

// Room for a block of words. Vectors that straddle cache lines load and store at half the rate.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define WORD_BLOCK(name) _Alignas(64) char name[(BLOCK_LENGTH + 1) * sizeof(uint64_t)]

// word = ((ordered bits - base) >> dropped_bits) << position_bits | position
typedef struct word_format {
    const key_order *order;
    size_t width;
    unsigned position_bits;  // 0: the word is just the ordered bits
    unsigned dropped_bits;
    uint64_t base;
    bool lossy;  // whether `encode` has said so of any key
} word_format;

static inline word_format bare_format(const key_order *order) {
    return (word_format){.order = order, .width = max_of(order->width, 4)};
}

static inline uint64_t low_bits(unsigned count) { return ((uint64_t)1 << count) - 1; }

typedef struct word_span {
    uint64_t min, max;
} word_span;

#define EMPTY_SPAN ((word_span){UINT64_MAX, 0})

static inline word_span join_spans(word_span a, word_span b) {
    return (word_span){min_of(a.min, b.min), max_of(a.max, b.max)};
}

static inline word_span span_with(word_span span, uint64_t word) {
    return join_spans(span, (word_span){word, word});
}

// What happens somewhere between a word and the next.
typedef struct word_trend {
    bool rises, falls, rises_or_ties;
} word_trend;

static inline bool is_mixed(word_trend trend) { return trend.rises && trend.falls; }

static inline word_trend join_trends(word_trend a, word_trend b) {
    return (word_trend){a.rises || b.rises, a.falls || b.falls, a.rises_or_ties || b.rises_or_ties};
}

// A word's cell is min(max(word, floor) - low, reach) >> shift. So words beyond the grid fall into the last
// cell, and those below it into the first if `floor` is `low`, or into the last if it is 0.
typedef struct cell_grid {
    uint64_t floor, low, reach;
    unsigned shift;
    bool logarithmic;

    // Each of these ascending words cuts its cell in three and has the middle one to itself, which moves all
    // later cells up by two.
    size_t heavy_count;
    uint64_t heavy[MOST_HEAVY_WORDS];
} cell_grid;

// A logarithmic grid uses only `low`, as its centre. Distances from it are cut as floats are, into 2^8 cells
// for every doubling, so the nearest 2^9 words on each side have a cell each.
enum {
    MANTISSA_BITS = 8,
    CENTRE_CELL = (65 - MANTISSA_BITS) << MANTISSA_BITS,
    LOGARITHMIC_CELLS = 2 * CENTRE_CELL
};

static inline bool is_one_value(const cell_grid *grid, size_t cell) {
    if (grid->logarithmic) return cell + (2 << MANTISSA_BITS) - CENTRE_CELL < 4 << MANTISSA_BITS;
    return grid->shift == 0 && cell > 0 && cell < grid->reach;
}

// Memory that one thread may overwrite, aligned to a cache line.
typedef struct cpu_scratch {
    char *bytes;
    size_t size;
} cpu_scratch;

// The most scratch that a sort of so many bytes of words touches: a copy of them, and the bins.
static inline size_t kernel_scratch_size(size_t bytes) {
    return round_up(bytes, 64) + round_up(min_of(bytes / 2, sizeof(uint32_t) << MAX_BIN_BITS), 64);
}

// How many copies of each of a block's first words have been dropped.
typedef struct repeat_list {
    size_t length;
    size_t counts[MOST_HEAVY_WORDS];
} repeat_list;

typedef struct bisection {
    const void *elements;
    uint32_t rank;  // in the row, and afterwards among the word's ties
    uint16_t word;  // 0, and afterwards the word of that rank
} bisection;

typedef struct cpu_kernels {
    // Returns whether some key is lossy, which means that its word does not determine its bits: -0, a NaN, a
    // bool above 1, or a key whose dropped bits are not all zero. `words` may be `keys` of the same width.
    bool (*encode)(const word_format *format, const void *keys, size_t count, size_t first_position,
                   void *words);

    // The inverse. A lossy key comes out as another that ties with it, unless bits were dropped.
    void (*decode)(const word_format *format, const void *words, size_t count, void *keys);

    // Writes each word's position plus `first_index`. `indices` may be `words`.
    void (*extract_indices)(const word_format *format, const void *words, size_t count, size_t first_index,
                            void *indices, size_t index_width);

    // Writes each of `count` > 0 words' cell. Returns whether all are known to fall into one.
    bool (*classify)(const cell_grid *grid, const void *words, size_t count, size_t width, uint32_t *cells);

    // Needs `count` > 0.
    word_span (*find_span)(const void *words, size_t count, size_t width);

    // Of the words XORed with `flip`, which lets integer keys stand for their ordered bits. Returns early for
    // words in no order.
    word_trend (*find_trend)(const void *words, size_t count, size_t width, uint64_t flip);

    // The first 8-byte word that differs from the next in nothing but its position, or `count`.
    size_t (*find_tie)(const void *words, size_t count, unsigned position_bits);

    // Merges two sorted arrays, each followed by MERGE_PADDING words of all ones.
    void (*merge)(const void *a, size_t a_count, const void *b, size_t b_count, size_t width, void *merged);

    // The step of a quicksort or a quickselect, for at least FEWEST_SPLIT_WORDS words: moves those up to
    // `pivot` to the front, and counts them.
    size_t (*split)(void *words, size_t count, size_t width, uint64_t pivot);

    // The same into a gap that has room for FEWEST_SPLIT_WORDS more: the low words fill it from `low` on, and
    // the others from `high_end` down.
    size_t (*split_into)(const void *words, size_t count, size_t width, uint64_t pivot, char *low,
                         char *high_end);

    // Copies a block's words that lie in `bracket` to `kept`, which has room for all, and counts them. Adds
    // the number of those below it to `*lesser`. The bracket's ends must fit a word.
    size_t (*sieve)(const void *words, size_t count, size_t width, word_span bracket, void *kept,
                    size_t *lesser);

    // Leaves one copy, at the front, of each word that makes up much of a block, and returns how many words
    // are left. Counted one by one, each repeat would wait for the one before.
    size_t (*drop_repeats)(void *words, size_t count, size_t width, repeat_list *dropped);

    // How many of a block's elements, of 1, 2, 4 or 8 bytes, equal `value`.
    size_t (*count_equal)(const void *elements, size_t count, size_t width, uint64_t value);

    // The position of such an element that has `skipped` others before it, in an array of any length. There
    // must be one.
    size_t (*find_equal)(const void *elements, size_t count, size_t width, uint64_t value, size_t skipped);

    // Selects in `count` rows of `length` >= COUNTED_BYTES elements of 1 or 2 bytes, which XORed with `flip`
    // are the words. `scratch` needs `length` + COUNTED_BYTES bytes a row, and COUNTED_BYTES more.
    void (*bisect)(bisection *rows, size_t count, size_t length, size_t width, uint64_t flip, void *scratch);

    // Sorts in place. Scratch of any size will do, but more is faster. So is knowing how many bits of 8-byte
    // words are positions; 0 is always right.
    void (*sort)(void *words, size_t count, size_t width, unsigned position_bits, cpu_scratch scratch);
} cpu_kernels;

// The last two exist only in builds for x86-64, and run only on processors that have their instructions.
extern const cpu_kernels cpu_portable_kernels, cpu_avx2_kernels, cpu_avx512_kernels;
