// What differs between the test program that is linked to the driver and the one linked to the emulator.
#pragma once

#include <string>

#include "harness/scale.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

// A back end with one tuning row.
struct Target {
    const char *name;
    const gpu_tuning *tuning;                // NULL for the CPU
    uint64_t longest, dense_up_to, repeats;  // as in Scale
};

struct Platform {
    std::vector<Target> targets;
    // A real GPU serves many threads, but once a kernel has faulted every later call fails.
    bool emulated;
    unsigned hang_seconds;  // a call that takes this long is taken to hang
};

extern const Platform PLATFORM;

// Called before each case on a GPU, real or not.
void prepare_device(const Target &target, uint64_t seed, bool trace);

// The kernel that was running when the program died, where that is known, else NULL.
const char *kernel_at_fault();
