// For workspace queries at real sizes.
#pragma once

#include "emulator/emulator.h"

// Architecture, multiprocessors, shared memory a block and a multiprocessor, threads a multiprocessor, code.
constexpr gpu_limits CARDS[] = {
    {75, 40, 64 << 10, 64 << 10, 1024, 75},       // T4
    {80, 108, 163 << 10, 164 << 10, 2048, 80},    // A100
    {120, 170, 99 << 10, 100 << 10, 1536, 120},   // RTX 5090
    {90, 132, 227 << 10, 228 << 10, 2048, 90},    // H100
    {90, 16, 227 << 10, 228 << 10, 2048, 90},     // a seventh of one
    {100, 148, 227 << 10, 228 << 10, 2048, 100},  // B200
};

// A query reads no array, so any distinct addresses do.
inline void *address(uint64_t number) {
    return reinterpret_cast<void *>(number << 48);  // NOLINT(performance-no-int-to-ptr)
}
