// Names that every kernel uses.
#pragma once

#include <type_traits>

#include "gpu/device/ptx.cuh"
#include "gpu/device/types.h"

DEVICE uint32_t lane_id() { return opaque(threadIdx.x) % WARP_THREADS; }
DEVICE uint32_t warp_id() { return opaque(threadIdx.x) / WARP_THREADS; }
// From sm_100 on, what follows from the block's size would otherwise be kept through a kernel, and spill.
DEVICE uint32_t block_warps() {
    return (ARCHITECTURE >= 100 ? opaque(blockDim.x) : blockDim.x) / WARP_THREADS;
}

DEVICE bool is_wanted(const uint32_t *wanted) { return !wanted || *wanted; }

DEVICE uint64_t grid_thread() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
DEVICE uint64_t grid_threads() { return uint64_t{gridDim.x} * blockDim.x; }

// A slot is a place in a tile. Each warp owns 32 * N consecutive slots, so addresses do not depend on the
// block's size and the host can choose it. Striped, a thread's slots lie 32 apart, which coalesces; blocked,
// they are neighbours, which suits networks.
template <int N>
DEVICE uint32_t warp_first_slot() {
    return warp_id() * WARP_THREADS * N;
}

template <int N>
DEVICE bool warp_has_slots(uint32_t length) {
    return warp_first_slot<N>() < length;
}

template <int N>
DEVICE uint32_t striped_slot(int item) {
    return opaque(warp_first_slot<N>() + lane_id()) + item * WARP_THREADS;
}

template <int N>
DEVICE uint32_t blocked_slot() {
    return opaque(threadIdx.x) * N;
}

// Which of a thread's striped items lie within a tile of `length` slots.
template <int N>
struct StripedPrefix {
    int room;

    DEVICE explicit StripedPrefix(uint32_t length) : room(static_cast<int>(length - striped_slot<N>(0))) {}
    DEVICE bool operator()(int item) const { return item * WARP_THREADS < room; }
    // It may lie outside [0, N]. Rounding up by a sum would overflow for lengths near 2^31.
    DEVICE int count() const { return ((room - 1) >> 5) + 1; }
};

// Items go in groups of this many, whose accesses are in flight together.
constexpr int ITEM_GROUP = 4;

// Calls body(first, holds) for each group of striped items of which the warp holds any. In full warps,
// holds(item) is true at no cost.
template <int N, class Body>
DEVICE void for_held_groups(uint32_t length, Body body) {
    const auto room = static_cast<int>(length - warp_first_slot<N>());
    if (room >= N * WARP_THREADS) {
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) body(first, [](int) { return true; });
        return;
    }
    const StripedPrefix<N> holds(length);
    UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
        if (first * WARP_THREADS >= room) return;
        body(first, holds);
    }
}

// Calls body(item) for each of this thread's striped items that lies within the tile.
template <int N, class Body>
DEVICE void for_held_slots(uint32_t length, Body body) {
    for_held_groups<N>(length, [&](int first, auto holds) {
        UNROLL for (int i = first; i < first + ITEM_GROUP; i++) {
            if (holds(i)) body(i);
        }
    });
}

template <class T>
DEVICE T *shared_at(uint32_t offset) {
    return reinterpret_cast<T *>(shared_memory() + offset);
}

DEVICE uint32_t offset_in_shared(const void *address) {
    return static_cast<uint32_t>(static_cast<const char *>(address) - shared_memory());
}

// The number of bits needed to write `value`.
DEVICE uint32_t bit_length(uint32_t value) { return 32 - __clz(static_cast<int>(value)); }
DEVICE uint32_t bit_length(uint64_t value) { return 64 - __clzll(static_cast<long long>(value)); }

template <class Word>
DEVICE uint32_t trailing_zeros(Word value) {
    return value ? bit_length(static_cast<Word>(value ^ (value - 1))) - 1 : 0;
}

template <class Word>
DEVICE Word divide_up(Word value, Word divisor) {
    return (value + divisor - 1) / divisor;
}

template <class Word>
DEVICE Word lesser(Word a, Word b) {
    return b < a ? b : a;
}

template <class Word>
DEVICE Word greater(Word a, Word b) {
    return a < b ? b : a;
}

// One instruction each, which the compiler does not always find in the general form.
template <>
DEVICE uint32_t lesser(uint32_t a, uint32_t b) {
    return min(a, b);
}

template <>
DEVICE uint32_t greater(uint32_t a, uint32_t b) {
    return max(a, b);
}
