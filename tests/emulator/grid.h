// Runs one launch on the host, a fiber a thread, in an order drawn from a seed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace emulator {

constexpr uint32_t SHARED_GAP = 256;

struct Grid {
    void (*kernel)(const void *params);
    const void *params;
    uint32_t blocks, threads, shared_size;
    bool chained;  // then every thread must call wait_for_previous_kernel()
    uint64_t seed;
    // Offsets in shared memory, at each of which AddressSanitizer forbids SHARED_GAP bytes.
    std::vector<uint32_t> gaps = {};
    uint32_t cluster_size = 1;
    bool lanes_in_order = false;
    uint64_t *barriers = nullptr;  // if given, it counts arrivals at any barrier but a block's first
};

// Returns what went wrong, or an empty string. Only one grid may run at a time.
std::string run_grid(const Grid &launched);

}  // namespace emulator
