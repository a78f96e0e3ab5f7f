// What the kernels that fill and check arrays share.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

#include "arrays.h"
#include "device.h"

#define FOR_EACH_ELEMENT(i, count)                                                  \
    for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < (count); \
         i += gridDim.x * blockDim.x)

template <class... Parameters, class... Arguments>
void launch_over(uint64_t count, void (*kernel)(Parameters...), Arguments... arguments) {
    constexpr unsigned THREADS = 256;
    const auto blocks = static_cast<unsigned>(std::min<uint64_t>(count / THREADS + 1, 1 << 16));
    kernel<<<blocks, THREADS, 0, bench_stream()>>>(arguments...);
    check_cuda(cudaGetLastError(), "launch a kernel of the benchmark");
}

struct KeyFormat {
    lanesort_type type;
    uint32_t width;
    bool is_float, is_signed;
};

inline KeyFormat format_of(lanesort_type type) {
    const bool is_float = type == LANESORT_FLOAT16 || type == LANESORT_BFLOAT16 || type == LANESORT_FLOAT32 ||
                          type == LANESORT_FLOAT64;
    const bool is_signed =
        type == LANESORT_INT8 || type == LANESORT_INT16 || type == LANESORT_INT32 || type == LANESORT_INT64;
    return {type, static_cast<uint32_t>(lanesort_type_size(type)), is_float, is_signed};
}

// SplitMix64's output function.
__device__ inline uint64_t mix(uint64_t word) {
    word += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

// `width` is 1, 2, 4 or 8.
__device__ inline uint64_t load_word(const void *array, uint32_t width, uint64_t i) {
    if (width == 1) return static_cast<const uint8_t *>(array)[i];
    if (width == 2) return static_cast<const uint16_t *>(array)[i];
    return width == 4 ? static_cast<const uint32_t *>(array)[i] : static_cast<const uint64_t *>(array)[i];
}

__device__ inline void store_word(void *array, uint32_t width, uint64_t i, uint64_t word) {
    if (width == 1) static_cast<uint8_t *>(array)[i] = static_cast<uint8_t>(word);
    if (width == 2) static_cast<uint16_t *>(array)[i] = static_cast<uint16_t>(word);
    if (width == 4) static_cast<uint32_t *>(array)[i] = static_cast<uint32_t>(word);
    if (width == 8) static_cast<uint64_t *>(array)[i] = word;
}

// The low `width` bytes, or all 8.
__device__ inline uint64_t truncated(uint64_t word, uint32_t width) {
    return width >= 8 ? word : word & ((uint64_t{1} << 8 * width) - 1);
}
