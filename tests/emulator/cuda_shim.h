// The part of CUDA C++ that the kernels use, for a host compiler.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "emulator/device_calls.h"

// NOLINTBEGIN(clang-diagnostic-reserved-*): these are CUDA's names

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))

struct alignas(8) uint2 {
    uint32_t x, y;
};
struct alignas(16) uint4 {
    uint32_t x, y, z, w;
};
inline uint2 make_uint2(uint32_t x, uint32_t y) { return {x, y}; }
inline uint4 make_uint4(uint32_t x, uint32_t y, uint32_t z, uint32_t w) { return {x, y, z, w}; }

namespace emulator {

template <class To, class From>
To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

inline uint64_t meet_lanes(uint32_t mask, Collective kind, uint64_t value, uint32_t source, Site site) {
    if (mask != ~0u) fault("the emulator has only collectives of all 32 lanes", site);
    return meet_warp(kind, value, source, site);
}

template <class Value>
Value shuffle(uint32_t mask, Value value, uint32_t source, Site site) {
    static_assert(sizeof(Value) <= sizeof(uint64_t));
    uint64_t word = 0;
    memcpy(&word, &value, sizeof value);
    word = meet_lanes(mask, Collective::shuffle, word, source, site);
    memcpy(&value, &word, sizeof value);
    return value;
}

inline uint32_t lane() { return threadIdx.x % 32; }

// Only one fiber runs at a time, so every update is atomic.
template <class Word, class Update>
Word update(Word *address, Update next) {
    if (!is_shared(address)) before_publishing();
    const Word old = *address;
    *address = next(old);
    return old;
}

// Keeps a parameter out of deduction, so that it converts as it does for CUDA's overloads.
template <class Type>
struct Same {
    using type = Type;
};

}  // namespace emulator

// ---- Barriers and collectives ----

#define CALL_SITE emulator::Site site = emulator::Site(__builtin_FILE(), __builtin_LINE())

inline void __syncthreads(CALL_SITE) { emulator::meet_block(false, site); }
inline int __syncthreads_count(int predicate, CALL_SITE) {
    return static_cast<int>(emulator::meet_block(predicate, site));
}
inline int __syncthreads_or(int predicate, CALL_SITE) { return emulator::meet_block(predicate, site) != 0; }
inline int __syncthreads_and(int predicate, CALL_SITE) { return !emulator::meet_block(!predicate, site); }
inline void __syncwarp(uint32_t mask = ~0u, CALL_SITE) {
    emulator::meet_lanes(mask, emulator::Collective::sync, 0, 0, site);
}
inline void __threadfence() { emulator::before_publishing(); }

inline uint32_t __ballot_sync(uint32_t mask, int predicate, CALL_SITE) {
    const uint32_t vote = predicate ? 1u << emulator::lane() : 0;
    return static_cast<uint32_t>(emulator::meet_lanes(mask, emulator::Collective::ballot, vote, 0, site));
}
inline int __any_sync(uint32_t mask, int predicate, CALL_SITE) {
    return __ballot_sync(mask, predicate, site) != 0;
}
inline int __all_sync(uint32_t mask, int predicate, CALL_SITE) {
    return __ballot_sync(mask, predicate, site) == ~0u;
}

template <class Value>
Value __shfl_sync(uint32_t mask, Value value, uint32_t source, uint32_t width = 32, CALL_SITE) {
    return emulator::shuffle(mask, value, (emulator::lane() & ~(width - 1)) | (source & (width - 1)), site);
}
template <class Value>
Value __shfl_up_sync(uint32_t mask, Value value, uint32_t delta, uint32_t width = 32, CALL_SITE) {
    const uint32_t lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width >= delta % 32 ? lane - delta % 32 : lane, site);
}
template <class Value>
Value __shfl_down_sync(uint32_t mask, Value value, uint32_t delta, uint32_t width = 32, CALL_SITE) {
    const uint32_t lane = emulator::lane();
    return emulator::shuffle(mask, value, lane % width + delta % 32 < width ? lane + delta % 32 : lane, site);
}
template <class Value>
Value __shfl_xor_sync(uint32_t mask, Value value, uint32_t flip, CALL_SITE) {
    return emulator::shuffle(mask, value, (emulator::lane() ^ flip) % 32, site);
}

// ---- Arithmetic ----

template <class Left, class Right>
auto min(Left left, Right right) {
    using Common = decltype(left + right);
    return static_cast<Common>(right) < static_cast<Common>(left) ? static_cast<Common>(right)
                                                                  : static_cast<Common>(left);
}
template <class Left, class Right>
auto max(Left left, Right right) {
    using Common = decltype(left + right);
    return static_cast<Common>(left) < static_cast<Common>(right) ? static_cast<Common>(right)
                                                                  : static_cast<Common>(left);
}

inline int __popc(uint32_t word) { return __builtin_popcount(word); }
inline int __popcll(uint64_t word) { return __builtin_popcountll(word); }
inline int __clz(uint32_t word) { return word ? __builtin_clz(word) : 32; }
inline int __clzll(uint64_t word) { return word ? __builtin_clzll(word) : 64; }
inline int __ffs(uint32_t word) { return word ? __builtin_ctz(word) + 1 : 0; }
inline int __ffsll(uint64_t word) { return word ? __builtin_ctzll(word) + 1 : 0; }
inline uint32_t __umulhi(uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); }
inline unsigned long long __umul64hi(uint64_t a, uint64_t b) {
    return static_cast<unsigned long long>(static_cast<__uint128_t>(a) * b >> 64);
}
inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) << shift % 32 >> 32);
}
inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> shift % 32);
}
inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    uint32_t result = 0;
    for (uint32_t byte = 0; byte < 4; byte++)
        result |= static_cast<uint32_t>(bytes >> 8 * (selectors >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

inline float __uint_as_float(uint32_t bits) { return emulator::same_bits<float>(bits); }
inline uint32_t __float_as_uint(float value) { return emulator::same_bits<uint32_t>(value); }
inline double __longlong_as_double(uint64_t bits) { return emulator::same_bits<double>(bits); }
inline long long __double_as_longlong(double value) { return emulator::same_bits<long long>(value); }

// Both map NaN to 0.
inline uint32_t __float2uint_rz(float value) {
    if (value >= 0x1p32f) return ~0u;
    return value > 0 ? static_cast<uint32_t>(value) : 0;
}
inline float __saturatef(float value) { return value > 0 ? fminf(value, 1) : 0; }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
// The device has only one NaN as a result.
inline float __fmaf_rn(float a, float b, float c) {
    const float sum = fmaf(a, b, c);
    return isnan(sum) ? __uint_as_float(0x7fffffff) : sum;
}
// The device multiplies by a reciprocal, which it flushes to zero for the largest divisors.
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b; }

// ---- Memory ----

template <class Word>
Word atomicAdd(Word *address, typename emulator::Same<Word>::type value) {
    return emulator::update(address, [=](Word old) { return old + value; });
}
template <class Word>
Word atomicExch(Word *address, typename emulator::Same<Word>::type value) {
    return emulator::update(address, [=](Word) { return value; });
}
template <class Word>
Word atomicOr(Word *address, typename emulator::Same<Word>::type value) {
    return emulator::update(address, [=](Word old) { return old | value; });
}
template <class Word>
Word atomicCAS(Word *address, Word expected, Word value) {
    return emulator::update(address, [=](Word old) { return old == expected ? value : old; });
}
template <class Word>
Word atomicMin(Word *address, typename emulator::Same<Word>::type value) {
    return emulator::update(address, [=](Word old) { return min(old, value); });
}
template <class Word>
Word atomicMax(Word *address, typename emulator::Same<Word>::type value) {
    return emulator::update(address, [=](Word old) { return max(old, value); });
}

template <class Word>
Word __ldg(const Word *address) {
    return *address;
}
template <class Word>
Word __ldcs(const Word *address) {
    return *address;
}
template <class Word>
void __stcs(Word *address, typename emulator::Same<Word>::type value) {
    *address = value;
}

// NOLINTEND(clang-diagnostic-reserved-*)
