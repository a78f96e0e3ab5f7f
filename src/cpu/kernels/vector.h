// The vectors of the instruction set that this translation unit is compiled for.
#ifndef LANESORT_CPU_VECTOR_H
#define LANESORT_CPU_VECTOR_H

#ifdef KERNELS_USE_AVX2
#include "vector_avx2.h"
#else
#include "vector_portable.h"
#endif

SPECIALIZED vector load_comparable(const void *words, size_t i, size_t width) {
    return vector_comparable(vector_load(words, i, vector_lanes(width), width, width), width);
}

#endif
