// A tile's values wait in shared memory, in input order, while its keys are ranked.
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
};
