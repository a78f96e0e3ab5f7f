// A row of a top-k: its entries, its length, and its place in the outputs.
#pragma once

#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/top_k/rows/params.h"

template <class Bits>
using EntryOf = std::conditional_t<sizeof(Bits) == 4, uint64_t, __uint128_t>;

// No position has all its bits set, so this follows every true entry.
template <class Entry>
constexpr Entry NO_ENTRY = ~Entry{0};

template <class Bits>
DEVICE EntryOf<Bits> make_entry(Bits ordered, Bits position) {
    return EntryOf<Bits>{ordered} << 8 * sizeof(Bits) | position;
}

DEVICE uint64_t row_start(const row_layout &layout, uint64_t row) {
    if (layout.inner == 1) return row * layout.stride;
    const uint64_t plane = row / layout.inner;
    return plane * layout.stride + (row - plane * layout.inner);
}

DEVICE const char *row_keys(const top_k_arrays &arrays, uint64_t row) {
    return arrays.keys + row_start(arrays.in, row) * arrays.order.width;
}

// A negative length converts to a huge one, so one comparison finds both kinds of bad length.
DEVICE uint64_t given_length(const top_k_arrays &arrays, uint64_t row) {
    return static_cast<uint64_t>(arrays.length_width == 4
                                     ? reinterpret_cast<const int32_t *>(arrays.lengths)[row]
                                     : reinterpret_cast<const int64_t *>(arrays.lengths)[row]);
}

DEVICE uint64_t row_length(const top_k_arrays &arrays, uint64_t row) {
    if (!arrays.lengths) return arrays.length;
    const uint64_t length = given_length(arrays, row);
    return length <= arrays.length ? length : 0;
}

struct RowOutput {
    const top_k_arrays &arrays;
    uint64_t start, length;

    DEVICE RowOutput(const top_k_arrays &all, uint64_t row)
        : arrays(all), start(row_start(all.out, row)), length(row_length(all, row)) {}

    // Places beyond the row's length get padding, whatever is passed.
    DEVICE void write(uint64_t place, uint64_t key, uint64_t position) const {
        const uint64_t at = start + place * arrays.out.inner;
        const bool in_row = place < length;
        if (arrays.keys_out) store_element(arrays.keys_out, arrays.order.width, at, in_row ? key : 0);
        if (!arrays.indices_out) return;
        with_word<4, 8>(arrays.index_width, [&](auto word) {
            using Index = decltype(word);
            reinterpret_cast<Index *>(arrays.indices_out)[at] =
                in_row ? static_cast<Index>(position) : ~Index{0};
        });
    }

    // Writes the output places `first`, `first` + `step` and so on. Ordered bits do not tell which zero or
    // NaN a key was, so the keys are read again from the input.
    template <class PositionAt>
    DEVICE void write_all(const char *keys, uint32_t first, uint32_t step, PositionAt position_at) const {
        constexpr int IN_FLIGHT = 2;
        KEEP_ROLLED for (; first < arrays.k; first += IN_FLIGHT * step) {
            decltype(position_at(0)) positions[IN_FLIGHT] = {};
            uint64_t found[IN_FLIGHT] = {};
            with_word<1, 8>(arrays.order.width, [&](auto word) {
                UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                    if (first + i * step >= lesser(arrays.k, length)) continue;
                    positions[i] = position_at(first + i * step);
                    found[i] = reinterpret_cast<const decltype(word) *>(keys)[positions[i] * arrays.in.inner];
                }
            });
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                if (first + i * step < arrays.k) write(first + i * step, found[i], positions[i]);
            }
        }
    }
};
