// Vectors of words in AVX2. vector_portable.h documents the operations.
#ifndef LANESORT_CPU_VECTOR_AVX2_H
#define LANESORT_CPU_VECTOR_AVX2_H

#include <immintrin.h>
#include <stdbool.h>
#include <string.h>

#include "core/element.h"

typedef __m256i vector;

// Half of the 16 registers, which leaves room for a comparison's temporaries.
enum { WINDOW_VECTORS = 8 };

SPECIALIZED size_t vector_lanes(size_t width) { return sizeof(vector) / width; }

SPECIALIZED vector vector_of(uint64_t value, size_t width) {
    return width == 4 ? _mm256_set1_epi32((int)value) : _mm256_set1_epi64x((long long)value);
}

SPECIALIZED vector vector_lane_numbers(size_t width) {
    return width == 4 ? _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) : _mm256_setr_epi64x(0, 1, 2, 3);
}

SPECIALIZED vector vector_add(vector a, vector b, size_t width) {
    return width == 4 ? _mm256_add_epi32(a, b) : _mm256_add_epi64(a, b);
}

SPECIALIZED vector vector_subtract(vector a, vector b, size_t width) {
    return width == 4 ? _mm256_sub_epi32(a, b) : _mm256_sub_epi64(a, b);
}

SPECIALIZED vector vector_shift_left(vector a, unsigned bits, size_t width) {
    return width == 4 ? _mm256_sllv_epi32(a, vector_of(bits, 4)) : _mm256_sllv_epi64(a, vector_of(bits, 8));
}

SPECIALIZED vector vector_shift_right(vector a, unsigned bits, size_t width) {
    return width == 4 ? _mm256_srlv_epi32(a, vector_of(bits, 4)) : _mm256_srlv_epi64(a, vector_of(bits, 8));
}

SPECIALIZED vector vector_equal(vector a, vector b, size_t width) {
    return width == 4 ? _mm256_cmpeq_epi32(a, b) : _mm256_cmpeq_epi64(a, b);
}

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

SPECIALIZED vector vector_first_lanes(size_t count, size_t width) {
    return vector_greater(vector_of(count, width), vector_lane_numbers(width), width);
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
    switch (flipped * width / 4) {
    case 0:
        return a;
    case 1:
        return _mm256_shuffle_epi32(a, 0xb1);
    case 2:
        return _mm256_shuffle_epi32(a, 0x4e);
    case 3:
        return _mm256_shuffle_epi32(a, 0x1b);
    case 4:
        return _mm256_permute2x128_si256(a, a, 0x01);
    case 6:
        return _mm256_shuffle_epi32(_mm256_permute2x128_si256(a, a, 0x01), 0x4e);
    default:
        return _mm256_shuffle_epi32(_mm256_permute2x128_si256(a, a, 0x01), 0x1b);
    }
}

SPECIALIZED vector vector_blend_lanes(vector if_clear, vector if_set, size_t bit, size_t width) {
    if (bit * width == 4) return _mm256_blend_epi32(if_clear, if_set, 0xaa);
    if (bit * width == 8) return _mm256_blend_epi32(if_clear, if_set, 0xcc);
    return _mm256_blend_epi32(if_clear, if_set, 0xf0);
}

SPECIALIZED void vector_interleave(vector a, vector b, size_t width, vector *pair) {
    const vector low = width == 4 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
    const vector high = width == 4 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
    pair[0] = _mm256_permute2x128_si256(low, high, 0x20);
    pair[1] = _mm256_permute2x128_si256(low, high, 0x31);
}

#endif
