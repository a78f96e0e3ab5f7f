// Watches what the library enqueues. The linker routes its calls of driver_launch and driver_zero here.
#pragma once

#include <functional>
#include <string>
#include <vector>

extern "C" {
#include "gpu/runtime/driver.h"
}

// A launch, or the clearing of memory.
struct Phase {
    gpu_launch launch;  // if `cleared_size` is 0
    size_t cleared_size;
    double time;  // in microseconds
};

const char *kernel_name(kernel_id kernel);

// What `sort` would enqueue. Nothing reaches the GPU, so its arrays need not exist.
std::vector<Phase> list_phases(const std::function<void()> &sort);

// The median time of each phase. Events between the launches keep them from overlapping, so the times add
// up to more than the sort's.
std::vector<Phase> time_phases(const std::function<void()> &prepare, const std::function<void()> &sort);
