// The vectors of the instruction set that this translation unit is compiled for.
#pragma once

#if VECTOR_BYTES == 64
#include "vector_avx512.h"
#elif VECTOR_BYTES == 32
#include "vector_avx2.h"
#else
#include "vector_portable.h"
#endif

// A loop over vectors must unroll, for them to become registers and for its shuffles to become constants.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // sanitizers keep some loops rolled
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

SPECIALIZED vector load_words(const void *words, size_t i, size_t width) {
    return vector_load(words, i, vector_lanes(width), width, width);
}

SPECIALIZED vector load_comparable(const void *words, size_t i, size_t width) {
    return vector_comparable(load_words(words, i, width), width);
}

SPECIALIZED void store_comparable(void *words, size_t i, size_t width, vector a) {
    vector_store(words, i, vector_lanes(width), width, width, vector_comparable(a, width));
}
