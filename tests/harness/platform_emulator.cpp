#include "emulator/emulator.h"
#include "harness/platform.h"

const Platform PLATFORM = {
    {
        {"tiny", &TUNING_TINY, 60'000, 60'000, 4},
        {"portable", &TUNING_PORTABLE, 40'000, 1 << 11, 1},
        {"hopper", &TUNING_HOPPER, 70'000, 1 << 11, 1},
    },
    true,
    300,
};

void prepare_device(const Target &target, uint64_t seed, bool trace) {
    tuning_force(target.tuning);
    emulator::device = {};
    emulator::device.limits =
        target.tuning == &TUNING_PORTABLE ? emulator::SMALL_TURING : emulator::SMALL_HOPPER;
    // Some plans cut their work by the number of multiprocessors.
    if (seed % 2) emulator::device.limits.multiprocessors = 24;
    emulator::device.seed = seed;
    emulator::device.trace = trace;
}

const char *kernel_at_fault() { return emulator::running_kernel(); }
