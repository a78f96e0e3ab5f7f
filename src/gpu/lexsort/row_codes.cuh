// Reads the columns of rows, and the string of their varying bits that survey_columns laid out.
#pragma once

#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/lexsort/value_sets.cuh"

// row_of(i) must be a row for every i.
template <int N, class RowOf>
DEVICE void load_ordered(uint64_t (&ordered_keys)[N], const key_column &source, RowOf row_of) {
    with_word<1, 8>(source.order.width, [&](auto word) {
        UNROLL for (int i = 0; i < N; i++) {
            ordered_keys[i] =
                *reinterpret_cast<const decltype(word) *>(source.keys + row_of(i) * source.stride);
        }
    });
    OrderedBits<uint64_t>{source.order}(ordered_keys);
}

// Shifts bits [start, end) of each row's string into its code from the right, as far as the string reaches.
template <int N, class RowOf>
DEVICE void append_bits(uint64_t (&codes)[N], const rows_state &state, uint32_t start, uint32_t end,
                        RowOf row_of) {
    KEEP_ROLLED for (const code_field *field = state.field; field < state.field + state.fields; field++) {
        if (field->start >= end) return;
        if (field->end <= start) continue;
        uint64_t ordered_keys[N];
        load_ordered(ordered_keys, field->source, row_of);
        if (field->set) {
            UNROLL for (uint64_t &key : ordered_keys) key = rank_in(*field->set, key);
        }
        const uint32_t stop = lesser(end, field->end), bits = stop - greater(start, field->start);
        const uint32_t shift = field->shift + field->end - stop;
        const uint64_t low = field->low, mask = ~uint64_t{0} >> (64 - bits);
        UNROLL for (int i = 0; i < N; i++) {
            codes[i] = codes[i] * (mask + 1) | ((ordered_keys[i] - low) >> shift & mask);
        }
    }
}

// The first column in which two rows can still differ if their strings agree in the first `bits` bits.
DEVICE uint32_t first_open_column(const rows_state &state, uint32_t bits) {
    KEEP_ROLLED for (uint32_t i = 0; i < state.fields; i++) {
        if (state.field[i].end > bits) return state.field[i].index;
    }
    return state.columns;
}

// The last round that ran. Only kernels that follow all rounds may call this.
DEVICE uint32_t last_round(const rows_state &state) {
    uint32_t round = 0;
    while (round + 1 < MAX_ROUNDS && state.rounds[round + 1].wanted) round++;
    return round;
}
