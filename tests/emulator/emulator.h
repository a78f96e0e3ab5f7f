// Controls for the emulated GPU behind src/gpu/driver.h. It serves one call at a time.
#pragma once

#include <cstdint>

extern "C" {
#include "gpu/driver.h"
}

namespace emulator {

// Few multiprocessors, so that persistent kernels loop on small inputs.
constexpr gpu_limits SMALL_HOPPER = {3, 227 * 1024, 228 * 1024};
constexpr gpu_limits SMALL_TURING = {3, 64 * 1024, 64 * 1024};

struct Device {
    gpu_limits limits = SMALL_HOPPER;
    uint64_t seed = 0;  // of the schedules, the dirt in memory and entropy()

    size_t available_memory = size_t{1} << 32;  // the largest allocation that succeeds
    size_t largest_allocation = 0;              // so far

    uint64_t launches = 0, allocations = 0;  // how many were asked for
    // The one that fails, as it would be counted above; 0: none.
    uint64_t failing_launch = 0, failing_allocation = 0;
    uint64_t failing_side_copy = 0;  // counted over the streams that the latest call created

    bool trace = false;  // print every launch
};

extern Device device;

// Streams and pinned memory count too.
size_t live_allocations();

// The kernel's name while one runs, else NULL.
const char *running_kernel();

}  // namespace emulator
