// Controls for the emulated GPU behind src/gpu/runtime/driver.h. It serves one call at a time.
#pragma once

#include <cstdint>

extern "C" {
#include "gpu/runtime/driver.h"
}

namespace emulator {

// Few multiprocessors, so that persistent kernels loop on small inputs.
constexpr gpu_limits SMALL_CARD = {90, 3, 227 << 10, 228 << 10, 2048, 90};

struct Device {
    gpu_limits limits = SMALL_CARD;
    bool has_clusters = true;  // of any size, if its code is for sm_90 or later
    uint64_t seed = 0;         // of the schedules, the dirt in memory and entropy()

    size_t available_memory = size_t{1} << 32;  // what the device says is free
    size_t hidden_memory = 0;                   // the part of that which no allocation can have
    size_t largest_allocation = 0;              // so far

    uint64_t launches = 0, allocations = 0;  // how many were asked for
    uint32_t largest_cluster = 0;            // of those launches
    // For each kernel, its threads' arrivals at any barrier but their first: none if it found nothing to do.
    uint64_t barriers[KERNEL_COUNT] = {};

    bool lanes_in_order = false;  // as on every GPU seen; else they are permuted in some launches
    bool trace = false;           // print every launch
};

extern Device device;

// The kernel's name while one runs, else NULL.
const char *running_kernel();

}  // namespace emulator
