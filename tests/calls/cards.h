// For workspace queries at real sizes.
#pragma once

#include "emulator/emulator.h"

// Multiprocessors, and shared memory a block and a multiprocessor.
constexpr gpu_limits CARDS[] = {
    {40, 64 << 10, 64 << 10},     // T4
    {108, 163 << 10, 164 << 10},  // A100
    {170, 99 << 10, 100 << 10},   // RTX 5090
    {132, 227 << 10, 228 << 10},  // H100
    {16, 227 << 10, 228 << 10},   // a seventh of one
    {148, 227 << 10, 228 << 10},  // B200
};

// A query reads no array, so any distinct addresses do.
inline void *address(uint64_t number) {
    return reinterpret_cast<void *>(number << 48);  // NOLINT(performance-no-int-to-ptr)
}
