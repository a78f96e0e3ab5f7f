// A row as aligned vectors, between a few loose keys at either end.
#pragma once

#include "gpu/device/thread.cuh"

template <class Key, class Size = uint32_t>
struct VectorRow {
    using Vector = std::conditional_t<std::is_const_v<Key>, const uint4, uint4>;
    static constexpr uint32_t PER_VECTOR = sizeof(uint4) / sizeof(Key);

    Key *keys;
    Size length, head, vectors;

    DEVICE VectorRow(Key *first, Size row_length)
        : keys(first),
          length(row_length),
          head(lesser(static_cast<Size>((0 - reinterpret_cast<uintptr_t>(keys)) / sizeof(Key) % PER_VECTOR),
                      length)),
          vectors((length - head) / PER_VECTOR) {}

    DEVICE Vector *vector(Size number) const { return reinterpret_cast<Vector *>(keys + head) + number; }

    // The first vector of a share of the row. Shares are whole stripes.
    DEVICE Size share_start(uint32_t share, uint32_t shares) const {
        return lesser(share * divide_up<Size>(vectors, shares * WARP_THREADS) * WARP_THREADS, vectors);
    }

    // Calls body(position) in one thread of the block for each loose key.
    template <class Body>
    DEVICE void for_loose_keys(Body body) const {
        const Size in_vectors = vectors * PER_VECTOR;
        if (threadIdx.x < length - in_vectors)
            body(threadIdx.x < head ? threadIdx.x : threadIdx.x + in_vectors);
    }
};
