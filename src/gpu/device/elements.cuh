// Reads and writes single elements whose width is known at run time.
#pragma once

#include "gpu/device/columns.cuh"

DEVICE uint64_t load_element(const void *array, uint32_t width, uint64_t at) {
    uint64_t value = 0;
    with_word<1, 8>(width, [&](auto word) { value = static_cast<const decltype(word) *>(array)[at]; });
    return value;
}

DEVICE void store_element(void *array, uint32_t width, uint64_t at, uint64_t value) {
    with_word<1, 8>(width, [&](auto word) {
        static_cast<decltype(word) *>(array)[at] = static_cast<decltype(word)>(value);
    });
}

DEVICE uint64_t load_key(const char *key, uint32_t width) { return load_element(key, width, 0); }

// Indices take 4 or 8 bytes, which spares two tests.
DEVICE uint64_t load_index(const void *array, uint32_t width, uint64_t at) {
    return width == 4 ? static_cast<const uint32_t *>(array)[at] : static_cast<const uint64_t *>(array)[at];
}

// Without indices, an element's place is its position.
DEVICE uint64_t position_at(const column &indices, uint64_t place) {
    return indices.base ? load_index(indices.base, indices.width, place) : place;
}

DEVICE void store_index(void *array, uint32_t width, uint64_t at, uint64_t value) {
    if (width == 4) {
        static_cast<uint32_t *>(array)[at] = static_cast<uint32_t>(value);
    } else {
        static_cast<uint64_t *>(array)[at] = value;
    }
}
