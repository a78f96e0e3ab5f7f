// Copies items that are already in their place.
#pragma once

#include "gpu/device/columns.cuh"

// Calls body(i) for this thread's share of [0, length).
template <class Body>
DEVICE void for_block_range(uint32_t length, Body body) {
    KEEP_ROLLED for (uint32_t i = opaque(threadIdx.x); i < length; i += blockDim.x) body(i);
}

DEVICE void copy_column(const column &source, const column &target, uint64_t row, uint64_t start,
                        uint32_t length) {
    if (!target.base || target.base == source.base) return;
    with_word(source.width, [&](auto word) {
        using Word = decltype(word);
        const Word *const from = segment_start<Word>(source, row, start);
        Word *const to = segment_start<Word>(target, row, start);
        constexpr uint32_t IN_FLIGHT = sizeof(Word) == 16 ? 4 : 8;
        KEEP_ROLLED for (uint32_t first = striped_slot<IN_FLIGHT>(0); first < length;
                         first += IN_FLIGHT * blockDim.x) {
            Word words[IN_FLIGHT] = {};
            UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                if (first + i * WARP_THREADS < length) words[i] = from[first + i * WARP_THREADS];
            }
            UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                if (first + i * WARP_THREADS < length) to[first + i * WARP_THREADS] = words[i];
            }
        }
    });
}

DEVICE void copy_items(const copy_columns &copy, uint64_t row, uint64_t start, uint32_t length) {
    copy_column(copy.source.keys, copy.target.keys, row, start, length);
    copy_column(copy.source.values, copy.target.values, row, start, length);
    if (!copy.indices.base) return;
    with_word<4, 8>(copy.indices.width, [&](auto word) {
        using Index = decltype(word);
        Index *const indices = segment_start<Index>(copy.indices, row, start);
        for_block_range(length, [&](uint32_t i) { indices[i] = static_cast<Index>(start + i); });
    });
}
