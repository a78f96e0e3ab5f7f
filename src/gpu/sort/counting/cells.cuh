// The table of the sort by counting.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/counting/params.h"

DEVICE uint32_t *table_of(const counting_params &params, uint32_t row) {
    return params.table + size_t{row} * params.cells;
}

DEVICE uint32_t cell_of(const key_order &order, uint32_t key) {
    uint32_t cells[1] = {key};
    ReversibleBits<uint32_t>{order}.to_ordered(cells);
    return cells[0];
}

DEVICE uint32_t key_of(const key_order &order, uint32_t cell) {
    uint32_t keys[1] = {cell};
    ReversibleBits<uint32_t>{order}.to_keys(keys);
    return keys[0];
}

// Zeros tie with each other, and so do NaNs. A sum of these marks counts the zeros in its low half and the
// NaNs in its high half. To OrderedBits, every true bool is a NaN.
constexpr uint32_t ZERO_MARK = 1, NAN_MARK = 1 << 16;

DEVICE uint32_t tie_mark(const OrderedBits<uint32_t> &ordering, uint32_t key) {
    return ordering.is_nan(key) ? NAN_MARK : key & ordering.magnitude_mask ? 0 : ZERO_MARK;
}
