// Vectors of words in AVX-512 (F, BW, DQ and VL). vector_portable.h documents the operations.
#pragma once

#include "vector_x86.h"

enum { WINDOW_VECTORS = 0 };

// Left to widen a comparison's mask itself, GCC 12 may spill only the mask and reload a whole word.
SPECIALIZED uint64_t widened_8(__mmask8 mask) {
    uint64_t bits = 0;
    __asm__("kmovb %1, %k0" : "=r"(bits) : "k"(mask));
    return bits;
}

SPECIALIZED uint64_t widened_16(__mmask16 mask) {
    uint64_t bits = 0;
    __asm__("kmovw %1, %k0" : "=r"(bits) : "k"(mask));
    return bits;
}

SPECIALIZED bool vector_any(vector a) { return _mm512_test_epi32_mask(a, a) != 0; }

SPECIALIZED size_t vector_count(vector mask, size_t width) {
    return (size_t)__builtin_popcount(width == 4 ? _mm512_movepi32_mask(mask) : _mm512_movepi64_mask(mask));
}

SPECIALIZED vector vector_comparable(vector a, size_t width) { return a ^ vector_of(0, width); }
SPECIALIZED vector vector_greater(vector a, vector b, size_t width) { return BY_LANES(a, >, b); }

SPECIALIZED vector vector_min(vector a, vector b, size_t width) {
    return width == 4 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b);
}

// Intel's cores have one port for minima and maxima of this size, but two for logic. So where the minimum is
// needed too, a ^ b ^ minimum takes half the time.
SPECIALIZED vector vector_max(vector a, vector b, size_t width) {
    return _mm512_ternarylogic_epi32(a, b, vector_min(a, b, width), 0x96);
}

SPECIALIZED vector vector_load(const void *array, size_t i, size_t count, size_t element_width,
                               size_t width) {
    const void *from = (const char *)array + i * element_width;
    const __mmask16 present = (__mmask16)((1U << count) - 1);
    if (element_width == 1) return _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(present, from));
    if (element_width == 2) return _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(present, from));
    if (element_width < width)
        return _mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32((__mmask8)present, from));
    if (count == vector_lanes(width)) return _mm512_loadu_si512(from);
    return width == 4 ? _mm512_maskz_loadu_epi32(present, from)
                      : _mm512_maskz_loadu_epi64((__mmask8)present, from);
}

SPECIALIZED void vector_store(void *array, size_t i, size_t count, size_t element_width, size_t width,
                              vector a) {
    void *to = (char *)array + i * element_width;
    const __mmask16 present = (__mmask16)((1U << count) - 1);
    if (element_width == 1) _mm_mask_storeu_epi8(to, present, _mm512_cvtepi32_epi8(a));
    if (element_width == 2) _mm256_mask_storeu_epi16(to, present, _mm512_cvtepi32_epi16(a));
    if (element_width == 4 && width == 8)
        _mm256_mask_storeu_epi32(to, (__mmask8)present, _mm512_cvtepi64_epi32(a));
    if (width == 4 && element_width == 4) _mm512_mask_storeu_epi32(to, present, a);
    if (element_width == 8) _mm512_mask_storeu_epi64(to, (__mmask8)present, a);
}

SPECIALIZED vector vector_swap_lanes(vector a, size_t flipped, size_t width) {
    const size_t bytes = flipped * width;
    if (bytes == 4) return _mm512_rol_epi64(a, 32);  // a rotation leaves the one port for shuffles free
    if (bytes == 8) return _mm512_shuffle_epi32(a, (_MM_PERM_ENUM)0x4e);
    if (bytes == 12) return _mm512_shuffle_epi32(a, (_MM_PERM_ENUM)0x1b);
    return bytes ? _mm512_permutexvar_epi32(vector_lane_numbers(4) ^ vector_of(bytes / 4, 4), a) : a;
}

SPECIALIZED vector vector_order_lanes(vector a, vector b, size_t bit, size_t width) {
    const __mmask16 is_high = (__mmask16)(0xffff / ((1U << bit) + 1) << bit);
    return width == 4 ? _mm512_mask_ternarylogic_epi32(vector_min(a, b, 4), is_high, a, b, 0x96)
                      : _mm512_mask_ternarylogic_epi64(vector_min(a, b, 8), (__mmask8)is_high, a, b, 0x96);
}

SPECIALIZED void vector_interleave(vector a, vector b, size_t width, vector *pair) {
    const vector lower = width == 4
                             ? _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
                             : _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
    pair[0] = _mm512_permutex2var_epi32(a, lower, b);
    pair[1] = _mm512_permutex2var_epi32(a, lower | vector_of(8, 4), b);
}

// Compressing straight to memory would save an instruction, but takes over a hundred cycles on Zen 4.
SPECIALIZED size_t vector_split(vector a, vector pivot, size_t width, char *low, char *high_end) {
    if (width == 8) {
        const uint64_t mask = widened_8(_mm512_cmpgt_epu64_mask(a, pivot));
        const lanes64 order =
            (lanes64)vector_of(SPLIT_ORDERS[mask], 4) >> 4 * (lanes64)vector_lane_numbers(8);
        a = _mm512_permutexvar_epi64((vector)order, a);
        _mm512_storeu_si512(low, a);
        _mm512_storeu_si512(high_end - sizeof a, a);
        return (size_t)__builtin_popcountll(mask);
    }
    // A mask from a register would take a turn at the port that compresses, so it comes straight from memory.
    static const __mmask16 first_lanes[] = {0,   1,    3,    7,    15,   31,    63,    127,  255,
                                            511, 1023, 2047, 4095, 8191, 16383, 32767, 65535};
    const __mmask16 is_high = _mm512_cmpgt_epu32_mask(a, pivot);
    const size_t highs = (size_t)__builtin_popcountll(widened_16(is_high));
    __mmask16 stored = 0;
    __asm__("kmovw %1, %0" : "=k"(stored) : "m"(first_lanes[highs]));
    _mm512_storeu_si512(low, _mm512_mask_compress_epi32(a, _knot_mask16(is_high), a));
    _mm512_mask_storeu_epi32(high_end - 4 * highs, stored, _mm512_mask_compress_epi32(a, is_high, a));
    return highs;
}

SPECIALIZED size_t vector_keep(vector a, vector low, vector reach, size_t width, char *to) {
    const vector excess = vector_subtract(a, low, width);
    if (width == 8) {
        const __mmask8 kept = _mm512_cmple_epu64_mask(excess, reach);
        _mm512_storeu_si512(to, _mm512_mask_compress_epi64(a, kept, a));
        return (size_t)__builtin_popcountll(widened_8(kept));
    }
    const __mmask16 kept = _mm512_cmple_epu32_mask(excess, reach);
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(a, kept, a));
    return (size_t)__builtin_popcountll(widened_16(kept));
}

SPECIALIZED uint64_t vector_equal_bits(vector a, vector b, size_t width) {
    return width == 4 ? widened_16(_mm512_cmpeq_epi32_mask(a, b)) : widened_8(_mm512_cmpeq_epi64_mask(a, b));
}

SPECIALIZED size_t vector_count_below(const int8_t *bytes, int8_t bound) {
    return (size_t)__builtin_popcountll(
        _mm512_cmpgt_epi8_mask(_mm512_set1_epi8(bound), _mm512_load_si512(bytes)));
}
