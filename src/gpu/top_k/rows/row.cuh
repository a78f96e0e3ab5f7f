// A row of a top-k: where its keys lie, and its place in the outputs.
#pragma once

#include <string.h>

#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/top_k/rows/params.h"

template <class Key>
using BitsOf = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;

template <class Key>
constexpr uint32_t PER_VECTOR = sizeof(uint4) / sizeof(Key);

DEVICE uint64_t row_start(const row_layout &layout, uint64_t row) {
    if (layout.inner == 1) return row * layout.stride;
    const uint64_t plane = row / layout.inner;
    return plane * layout.stride + (row - plane * layout.inner);
}

// The keys of a row that count. A row with a bad length or bad offsets has none.
struct RowExtent {
    uint64_t first = 0, length;  // only a segment's first index is not 0
    bool is_bad = false;

    DEVICE explicit RowExtent(uint64_t whole) : length(whole) {}

    // A negative number converts to a huge one, so one comparison finds both kinds of bad number.
    DEVICE RowExtent(const top_k_arrays &arrays, uint64_t row) : length(arrays.length) {
        if (!arrays.lengths && !arrays.offsets) return;
        const auto number = [&](const char *array, uint64_t at) {
            return static_cast<uint64_t>(arrays.length_width == 4
                                             ? reinterpret_cast<const int32_t *>(array)[at]
                                             : reinterpret_cast<const int64_t *>(array)[at]);
        };
        if (arrays.offsets) first = number(arrays.offsets, row);
        const uint64_t end = arrays.offsets ? number(arrays.offsets, row + 1) : number(arrays.lengths, row);
        is_bad = first > end || end > arrays.length;
        if (is_bad) first = 0;
        length = is_bad ? 0 : end - first;
    }
};

// A row is read as if `padding` followed it without end. Padding loses every tie, since it comes later.
template <class Key>
struct RowKeys {
    const Key *keys;
    uint64_t length, step;
    Key padding;

    static DEVICE RowKeys of(const top_k_arrays &arrays, uint64_t row, const RowExtent &extent) {
        return {reinterpret_cast<const Key *>(arrays.keys) + row_start(arrays.in, row) + extent.first,
                extent.length, arrays.in.inner, static_cast<Key>(arrays.last_key)};
    }

    DEVICE bool has_vectors() const {
        return step == 1 && reinterpret_cast<uintptr_t>(keys) % sizeof(uint4) == 0;
    }

    // Calls visit(i, exists, at) for key i of the vector at `position`. If it exists, it is keys[at].
    template <class Visit>
    DEVICE void for_each_key(uint64_t position, Visit visit) const {
        const auto held =
            static_cast<uint32_t>(lesser<uint64_t>(length - lesser(position, length), PER_VECTOR<Key>));
        uint64_t at = position * step;
        UNROLL for (uint32_t i = 0; i < PER_VECTOR<Key>; i++, at += step) visit(i, i < held, at);
    }

    DEVICE uint4 vector_by_keys(uint64_t position) const {
        Key loaded[PER_VECTOR<Key>];
        for_each_key(position, [&](uint32_t i, bool exists, uint64_t at) {
            loaded[i] = exists ? __ldg(keys + at) : padding;
        });
        return as_vector(loaded);
    }

    // Loads vectors that start `apart` keys from each other, the first at `position`.
    template <int Count>
    DEVICE void load(uint4 (&vectors)[Count], uint64_t position, uint32_t apart) const {
        constexpr uint32_t KEYS = PER_VECTOR<Key>;
        const Key *const first = keys + position;
        const bool are_whole = step == 1 && position + ((Count - 1) * apart + KEYS) <= length;
        if (are_whole && has_vectors()) {
            UNROLL for (int i = 0; i < Count; i++) {
                vectors[i] = __ldg(reinterpret_cast<const uint4 *>(first + i * apart));
            }
            return;
        }
        const auto room =
            static_cast<uint32_t>(lesser<uint64_t>(length - lesser(position, length), Count * apart));
        uint32_t by_keys = 0;
        UNROLL for (int i = 0; i < Count; i++) {
            const bool is_whole = step == 1 && i * apart + KEYS <= room;
            Key loaded[KEYS];
            UNROLL for (uint32_t j = 0; j < KEYS; j++) {
                loaded[j] = is_whole ? __ldg(first + i * apart + j) : padding;
            }
            vectors[i] = as_vector(loaded);
            if (!is_whole && i * apart < room) by_keys |= 1u << i;
        }
        KEEP_ROLLED for (; by_keys; by_keys ^= 1u << top_bit(by_keys)) {
            const uint4 vector = vector_by_keys(position + top_bit(by_keys) * apart);
            UNROLL for (int i = 0; i < Count; i++) vectors[i] = by_keys >> i == 1 ? vector : vectors[i];
        }
    }

private:
    static DEVICE uint4 as_vector(const Key (&loaded)[PER_VECTOR<Key>]) {
        uint4 vector;
        memcpy(&vector, loaded, sizeof vector);
        return vector;
    }
};

struct RowOutput {
    const top_k_arrays &arrays;
    uint64_t start;

    static DEVICE RowOutput of(const top_k_arrays &arrays, uint64_t row) {
        return {arrays, row_start(arrays.out, row)};
    }

    template <class Key>
    DEVICE void write_at(uint64_t at, Key key, uint64_t index) const {
        if (arrays.keys_out) reinterpret_cast<Key *>(arrays.keys_out)[at] = key;
        if (arrays.indices_out) store_index(arrays.indices_out, arrays.index_width, at, index);
    }

    template <class Key>
    DEVICE void write(uint64_t place, Key key, uint64_t index) const {
        write_at(start + place * arrays.out.inner, key, index);
    }

    // Pads the places from `first` on, `step` apart.
    template <class Key>
    DEVICE void pad(uint64_t first, uint64_t step) const {
        KEEP_ROLLED for (; first < arrays.k; first += step) {
            write(first, static_cast<Key>(arrays.fill), ~uint64_t{0});
        }
    }
};
