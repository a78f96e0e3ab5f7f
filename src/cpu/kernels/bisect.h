// Selection among words of one or two bytes that moves none of them. Each count of the words below a bound
// settles one bit of the answer. A round counts one byte of each word, so that a vector holds the most.
#pragma once

#include "vector.h"

// Bytes are stored signed, since only AVX-512 compares unsigned ones.
SPECIALIZED int8_t signed_byte(unsigned byte) { return (int8_t)(byte ^ 0x80); }

// What a round counts of an element: min(((element ^ flip) - base) >> shift, 255), in 16 bits. So words that
// an earlier round has ruled out become 255, which is below no bound.
typedef struct byte_choice {
    size_t width;
    uint16_t flip, base;
    unsigned shift;
} byte_choice;

// Plain C, which compilers turn into vector code. The first `repeated` bytes become 255.
SPECIALIZED void take_bytes(const char *elements, byte_choice choice, uint8_t repeated,
                            int8_t *restrict bytes) {
#pragma GCC unroll 1
    for (uint8_t i = 0; i < (uint8_t)COUNTED_BYTES; i++) {
        const uint16_t word = (uint16_t)element_load(elements, i, choice.width) ^ choice.flip;
        const uint16_t excess = (uint16_t)((uint16_t)(word - choice.base) >> choice.shift);
        const uint8_t byte = (uint8_t)(excess < 255 ? excess : 255);
        bytes[i] = signed_byte(i < repeated ? 255 : byte);
    }
}

// Returns the number of bytes. With `thins`, it leaves out the vectors that no count would notice.
SPECIALIZED size_t take_row(const char *elements, size_t length, byte_choice choice, bool thins,
                            int8_t *bytes) {
    size_t taken = 0, i = 0;
    for (; i + COUNTED_BYTES <= length; i += COUNTED_BYTES) {
        take_bytes(elements + i * choice.width, choice, 0, bytes + taken);
        taken += (size_t)(!thins || vector_count_below(bytes + taken, INT8_MAX)) * COUNTED_BYTES;
    }
    if (i == length) return taken;
    const size_t last = length - COUNTED_BYTES;
    take_bytes(elements + last * choice.width, choice, (uint8_t)(i - last), bytes + taken);
    return taken + COUNTED_BYTES;
}

// Finds the byte at `shift` of each row's word. `count` is a constant. The rows take each step together, so
// that none waits for its count.
SPECIALIZED void bisect_byte(bisection *rows, size_t count, size_t length, byte_choice choice,
                             int8_t *bytes) {
    const bool is_second = choice.width == 2 && choice.shift == 0;
    size_t size = 0;
    for (size_t row = 0; row < count; row++) {
        choice.base = is_second ? rows[row].word : 0;
        size = take_row(rows[row].elements, length, choice, is_second && count == 1, bytes + row * size);
    }
    uint32_t found[MOST_BISECTED_ROWS] = {0}, lesser[MOST_BISECTED_ROWS] = {0};
    // The passes go up and down in turn, so that each starts with what is still in L1.
    ptrdiff_t at = 0, step = COUNTED_BYTES;
    for (uint32_t bit = 128; bit; bit /= 2) {
        size_t below[MOST_BISECTED_ROWS] = {0};
        for (size_t left = size / COUNTED_BYTES; left; left--, at += step) {
            UNROLLED for (size_t row = 0; row < count; row++) below[row] +=
                vector_count_below(bytes + row * size + at, signed_byte(found[row] | bit));
        }
        step = -step;
        at += step;
        UNROLLED for (size_t row = 0; row < count; row++) {
            const uint32_t taken = -(uint32_t)(below[row] <= rows[row].rank);  // a branch would often miss
            found[row] |= bit & taken;
            lesser[row] ^= (lesser[row] ^ (uint32_t)below[row]) & taken;
        }
    }
    for (size_t row = 0; row < count; row++) {
        rows[row].word |= (uint16_t)(found[row] << choice.shift);
        rows[row].rank -= lesser[row];
    }
}

SPECIALIZED void bisect_as(bisection *rows, size_t count, size_t length, size_t width, uint64_t flip,
                           int8_t *bytes) {
    if (width == 1) {
        bisect_byte(rows, count, length, (byte_choice){.width = 1, .flip = (uint8_t)flip}, bytes);
        return;
    }
    bisect_byte(rows, count, length, (byte_choice){.width = 2, .flip = (uint16_t)flip, .shift = 8}, bytes);
    bisect_byte(rows, count, length, (byte_choice){.width = 2, .flip = (uint16_t)flip}, bytes);
}

static inline void bisect(bisection *rows, size_t count, size_t length, size_t width, uint64_t flip,
                          void *scratch) {
    int8_t *bytes = (int8_t *)scratch + -(uintptr_t)scratch % COUNTED_BYTES;
    if (count == MOST_BISECTED_ROWS) {
        bisect_as(rows, MOST_BISECTED_ROWS, length, width, flip, bytes);
    } else {
        for (size_t row = 0; row < count; row++) bisect_as(rows + row, 1, length, width, flip, bytes);
    }
}
