// A tile's values wait in shared memory, in input order, while its keys are ranked. Then they follow the
// keys.
#pragma once

#include "thread/column.cuh"

template <int N>
struct StagedValues {
    char *staged;
    uint32_t width, length;

    // source_of(item) is the item's place from `first`.
    template <class SourceOf>
    DEVICE void start_loading(const char *first, SourceOf source_of) const {
        with_word(width, [&](auto word) {
            using Value = decltype(word);
            Value *const own = reinterpret_cast<Value *>(staged) + striped_slot<N>(0);
            const auto *const source = opaque(reinterpret_cast<const Value *>(first));
            for_held_slots<N>(length,
                              [&](int i) { copy_to_shared(&own[i * WARP_THREADS], source + source_of(i)); });
        });
    }

    // Moves the loaded values to their slots, padding included. 16-byte values go in halves, to spare
    // registers.
    DEVICE void move_to(const uint32_t (&slots)[N]) const {
        const uint32_t parts = width == 16 ? 2 : 1;
        wait_for_copies();
        with_word<1, 8>(width / parts, [&](auto word) {
            using Part = decltype(word);
            const uint32_t stride = sizeof(Part) == 8 ? parts : 1;
            KEEP_ROLLED for (uint32_t part = 0; part < stride; part++) {
                Part *const values = reinterpret_cast<Part *>(staged) + part;
                Part own[N] = {};
                if (warp_has_slots<N>(length)) {
                    const Part *const loaded = values + striped_slot<N>(0) * stride;
                    UNROLL for (int i = 0; i < N; i++) own[i] = loaded[i * WARP_THREADS * stride];
                }
                __syncthreads();
                if (warp_has_slots<N>(length)) {
                    UNROLL for (int i = 0; i < N; i++) values[slots[i] * stride] = own[i];
                }
            }
        });
    }

    // Instead of loading and moving: the values are the items' positions.
    DEVICE void make_indices(const uint32_t (&slots)[N], uint64_t first_index) const {
        if (!warp_has_slots<N>(length)) return;
        with_word<4, 8>(width, [&](auto word) {
            using Index = decltype(word);
            const auto own_first = static_cast<Index>(first_index + striped_slot<N>(0));
            UNROLL for (int i = 0; i < N; i++) {
                reinterpret_cast<Index *>(staged)[slots[i]] = own_first + i * WARP_THREADS;
            }
        });
    }
};
