// Addresses in columns, and the step from a width known at run time to a native word.
#pragma once

#include "gpu/device/thread.cuh"

template <class Word>
DEVICE Word *segment_start(const column &array, uint64_t row, uint64_t start, uint64_t length = 0) {
    return reinterpret_cast<Word *>(array.base + row * array.row_stride + start * array.start_width +
                                    length * array.lead);
}

// Calls `body` with a value of the native word of `width` bytes, which lies in [Min, Max].
template <int Min = 1, int Max = 16, class Body>
DEVICE void with_word(uint32_t width, Body body) {
    if constexpr (Min < Max) {
        if (width != Min) return with_word<2 * Min, Max>(width, body);
    }
    if constexpr (Min == 1) body(uint8_t{});
    if constexpr (Min == 2) body(uint16_t{});
    if constexpr (Min == 4) body(uint32_t{});
    if constexpr (Min == 8) body(uint64_t{});
    if constexpr (Min == 16) body(uint4{});
}

// The same for a key that a register of type Bits holds. 64-bit keys may be stored in half their width.
template <class Bits, class Body>
DEVICE void with_key_bits(uint32_t width, Body body) {
    with_word<sizeof(Bits) == 8 ? 4 : 1, sizeof(Bits)>(width, body);
}

// The same for a value and its place in the target, which is wider only for an index that becomes int64.
template <class Body>
DEVICE void with_value_words(uint32_t width, uint32_t target_width, Body body) {
    if (width != target_width) return body(uint32_t{}, uint64_t{});
    with_word(width, [&](auto word) { body(word, word); });
}
