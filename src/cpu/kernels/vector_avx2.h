// Vectors of words in AVX2. vector_portable.h documents the operations.
#pragma once

#include <string.h>

#include "vector_x86.h"

enum { WINDOW_VECTORS = 8 };

SPECIALIZED bool vector_any(vector a) { return !_mm256_testz_si256(a, a); }

SPECIALIZED size_t vector_count(vector mask, size_t width) {
    return (size_t)__builtin_popcount((unsigned)_mm256_movemask_epi8(mask)) / width;
}

// AVX2 compares signed integers only.
SPECIALIZED vector vector_comparable(vector a, size_t width) {
    return a ^ vector_of((uint64_t)1 << (8 * width - 1), width);
}

SPECIALIZED vector vector_greater(vector a, vector b, size_t width) {
    return width == 4 ? _mm256_cmpgt_epi32(a, b) : _mm256_cmpgt_epi64(a, b);
}

SPECIALIZED vector vector_min(vector a, vector b, size_t width) {
    if (width == 4) return _mm256_min_epi32(a, b);
    return a ^ ((a ^ b) & vector_greater(a, b, 8));
}

SPECIALIZED vector vector_max(vector a, vector b, size_t width) {
    if (width == 4) return _mm256_max_epi32(a, b);
    return b ^ ((a ^ b) & vector_greater(a, b, 8));
}

// Reads `size` <= 32 bytes, and zeros after them.
SPECIALIZED vector load_bytes(const void *from, size_t size, size_t element_width) {
    if (size == 32) return _mm256_loadu_si256(from);
    if (size == 16) return _mm256_zextsi128_si256(_mm_loadu_si128(from));
    if (size == 8) return _mm256_zextsi128_si256(_mm_loadl_epi64(from));
    if (element_width >= 4) return _mm256_maskload_epi32(from, vector_first_lanes(size / 4, 4));
    vector bytes = _mm256_setzero_si256();
    memcpy(&bytes, from, size);
    return bytes;
}

SPECIALIZED void store_bytes(void *to, vector bytes, size_t size, size_t element_width) {
    if (size == 32) {
        _mm256_storeu_si256(to, bytes);
    } else if (size == 16) {
        _mm_storeu_si128(to, _mm256_castsi256_si128(bytes));
    } else if (size == 8) {
        _mm_storel_epi64(to, _mm256_castsi256_si128(bytes));
    } else if (element_width >= 4) {
        _mm256_maskstore_epi32(to, vector_first_lanes(size / 4, 4), bytes);
    } else {
        const vector copy = bytes;  // so that `bytes` needs no address in the cases above
        memcpy(to, &copy, size);
    }
}

SPECIALIZED vector vector_load(const void *array, size_t i, size_t count, size_t element_width,
                               size_t width) {
    const vector bytes =
        load_bytes((const char *)array + i * element_width, count * element_width, element_width);
    const __m128i low = _mm256_castsi256_si128(bytes);
    if (element_width == width) return bytes;
    if (element_width == 1) return _mm256_cvtepu8_epi32(low);
    return element_width == 2 ? _mm256_cvtepu16_epi32(low) : _mm256_cvtepu32_epi64(low);
}

SPECIALIZED void vector_store(void *array, size_t i, size_t count, size_t element_width, size_t width,
                              vector a) {
    if (element_width == 4 && width == 8) {
        a = _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6));
    } else if (element_width < 4) {
        a = _mm256_permute4x64_epi64(_mm256_packus_epi32(a & vector_of(0xffff, 4), a), 0x08);
        if (element_width == 1) a = _mm256_packus_epi16(a & _mm256_set1_epi16(0xff), a);
    }
    store_bytes((char *)array + i * element_width, a, count * element_width, element_width);
}

SPECIALIZED vector vector_swap_lanes(vector a, size_t flipped, size_t width) {
    const size_t bytes = flipped * width;
    if (bytes & 16) a = _mm256_permute2x128_si256(a, a, 0x01);
    if (bytes % 16 == 4) return _mm256_shuffle_epi32(a, 0xb1);
    if (bytes % 16 == 8) return _mm256_shuffle_epi32(a, 0x4e);
    return bytes % 16 ? _mm256_shuffle_epi32(a, 0x1b) : a;
}

SPECIALIZED vector vector_order_lanes(vector a, vector b, size_t bit, size_t width) {
    const vector low = vector_min(a, b, width), high = vector_max(a, b, width);
    if (bit * width == 4) return _mm256_blend_epi32(low, high, 0xaa);
    return bit * width == 8 ? _mm256_blend_epi32(low, high, 0xcc) : _mm256_blend_epi32(low, high, 0xf0);
}

SPECIALIZED void vector_interleave(vector a, vector b, size_t width, vector *pair) {
    const vector low = width == 4 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
    const vector high = width == 4 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
    pair[0] = _mm256_permute2x128_si256(low, high, 0x20);
    pair[1] = _mm256_permute2x128_si256(low, high, 0x31);
}

// Moves the 4-byte lanes whose bit is set behind the others.
SPECIALIZED vector move_back(vector a, unsigned mask) {
    const vector order =
        (vector)((lanes32)vector_of(SPLIT_ORDERS[mask], 4) >> 4 * (lanes32)vector_lane_numbers(4));
    return _mm256_permutevar8x32_epi32(a, order);
}

SPECIALIZED size_t vector_split(vector a, vector pivot, size_t width, char *low, char *high_end) {
    const vector is_high = vector_greater(vector_comparable(a, width), pivot, width);
    const unsigned mask = (unsigned)_mm256_movemask_ps((__m256)is_high);
    a = move_back(a, mask);
    _mm256_storeu_si256((void *)low, a);
    _mm256_storeu_si256((void *)(high_end - sizeof a), a);
    return (size_t)__builtin_popcount(mask) * 4 / width;
}

SPECIALIZED size_t vector_keep(vector a, vector low, vector reach, size_t width, char *to) {
    const vector excess = vector_subtract(a, vector_comparable(low, width), width);  // and so comparable
    const unsigned dropped =
        (unsigned)_mm256_movemask_ps((__m256)vector_greater(excess, vector_comparable(reach, width), width));
    _mm256_storeu_si256((void *)to, move_back(a, dropped));
    return (size_t)(8 - __builtin_popcount(dropped)) * 4 / width;
}

SPECIALIZED uint64_t vector_equal_bits(vector a, vector b, size_t width) {
    const vector equal = vector_equal(a, b, width);
    return (unsigned)(width == 4 ? _mm256_movemask_ps((__m256)equal) : _mm256_movemask_pd((__m256d)equal));
}

SPECIALIZED size_t vector_count_below(const int8_t *bytes, int8_t bound) {
    const vector bounds = _mm256_set1_epi8(bound), *halves = (const void *)bytes;
    return vector_count(_mm256_cmpgt_epi8(bounds, halves[0]), 1) +
           vector_count(_mm256_cmpgt_epi8(bounds, halves[1]), 1);
}
