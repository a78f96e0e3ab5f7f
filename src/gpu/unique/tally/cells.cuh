// The cells of keys; see tally_state.
#pragma once

#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/unique/tally/params.h"

constexpr int N = STREAMED_PER_THREAD;
constexpr uint32_t WARP_KEYS = N * WARP_THREADS, NO_CELL = ~0u;

DEVICE bool is_numbered(const tally_params &params) {
    return params.job.grouping == LANESORT_GROUPING_NUMBERED;
}

// Cells are counted from a table's length below the first key, since the other keys may lie on either side of
// it.
DEVICE uint32_t cell_limit(const tally_params &params) {
    return is_numbered(params) ? params.entries : 2 * params.entries;
}

// The ordered bits of cell 0, clamped so that no cell below the limit wraps around the ends of the order.
template <class Bits>
DEVICE Bits choose_base(const tally_params &params) {
    const key_column &keys = params.job.rows.first;
    if (is_numbered(params)) return static_cast<Bits>(keys.order.flip);
    const Bits first =
        OrderedBits<Bits>{keys.order}(static_cast<Bits>(load_key(keys.keys, keys.order.width)));
    return lesser<Bits>(first - lesser<Bits>(first, params.entries), Bits{0} - cell_limit(params));
}

template <class Bits, int Count>
DEVICE void find_cells(uint32_t (&cells)[Count], const Bits (&keys)[Count], const unique_job &job,
                       Bits base) {
    const OrderedBits<Bits> ordering(job.rows.first.order);
    const auto cell_of = [&](Bits ordered) {
        return static_cast<uint32_t>(lesser<Bits>(ordered - base, NO_CELL));
    };
    if (ordering.integer) {
        UNROLL for (int i = 0; i < Count; i++) cells[i] = cell_of(keys[i] ^ ordering.flip);
    } else {
        UNROLL for (int i = 0; i < Count; i++) {
            cells[i] = job.nans_apart && ordering.is_nan(keys[i]) ? NO_CELL : cell_of(ordering(keys[i]));
        }
    }
}

// The cells of a warp's striped keys from `start`. Slots beyond `length` repeat the last key. Keys that are
// read `Once` leave L2 to the table.
template <bool Once, class Bits>
DEVICE void load_cells(uint32_t (&cells)[N], const unique_job &job, Bits base, uint64_t start,
                       uint32_t length) {
    const key_column &source = job.rows.first;
    Bits keys[N];
    with_key_bits<Bits>(source.order.width, [&](auto word) {
        const auto *const first = reinterpret_cast<const decltype(word) *>(source.keys) + start;
        const auto load = [](const auto *key) { return Once ? __ldcs(key) : *key; };
        const uint32_t lane = lane_id();
        if (length >= WARP_KEYS) {
            UNROLL for (int i = 0; i < N; i++) keys[i] = load(first + lane + i * WARP_THREADS);
        } else {
            UNROLL for (int i = 0; i < N; i++) {
                keys[i] = load(first + lesser(lane + i * WARP_THREADS, length - 1));
            }
        }
    });
    find_cells(cells, keys, job, base);
}
