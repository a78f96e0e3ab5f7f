// A tile's values wait in shared memory, in input order, while its keys are ranked.
#pragma once

#include "gpu/device/columns.cuh"
#include "gpu/sort/passes/params.h"

template <int N>
struct StagedValues {
    char *staged;
    uint32_t width, length;

    // distance_of(item) is how far the item's place from `first` lies beyond its slot.
    template <class DistanceOf>
    DEVICE void start_loading(const char *first, DistanceOf distance_of) const {
        with_word(width, [&](auto word) {
            using Value = decltype(word);
            Value *const own = reinterpret_cast<Value *>(staged) + striped_slot<N>(0);
            const auto *const source = opaque(reinterpret_cast<const Value *>(first) + striped_slot<N>(0));
            for_held_slots<N>(length, [&](int i) {
                copy_to_shared(&own[i * WARP_THREADS], source + distance_of(i) + i * WARP_THREADS);
            });
        });
    }

    // The same for values that lie in one piece.
    DEVICE void start_loading(const char *first) const {
        if (reinterpret_cast<uintptr_t>(first) % sizeof(uint4))
            return start_loading(first, [](int) { return 0u; });
        const uint32_t size = length * width, vectors = size / sizeof(uint4), own = opaque(threadIdx.x);
        KEEP_ROLLED for (uint32_t i = own; i < vectors; i += blockDim.x) {
            copy_to_shared(reinterpret_cast<uint4 *>(staged) + i, reinterpret_cast<const uint4 *>(first) + i);
        }
        if (own < size % sizeof(uint4)) staged[size - 1 - own] = first[size - 1 - own];
    }
};
