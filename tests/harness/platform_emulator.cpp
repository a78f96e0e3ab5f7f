#include "emulator/emulator.h"
#include "harness/platform.h"

const Platform PLATFORM = {
    {
        {"tiny", &TUNING_TINY, 60'000, 60'000, 4},
        {"64k", &TUNING_64K, 40'000, 1 << 11, 1},
        {"99k", &TUNING_99K, 50'000, 1 << 11, 1},
        {"163k", &TUNING_163K, 60'000, 1 << 11, 1},
        {"227k", &TUNING_227K, 70'000, 1 << 11, 1},
    },
    true,
    300,
};

void prepare_device(const Target &target, uint64_t seed, bool trace) {
    tuning_force(target.tuning);
    emulator::device = {};
    // The card has just the shared memory that the row counts on.
    emulator::device.limits.shared_per_block = static_cast<uint32_t>(target.tuning->block_shared);
    emulator::device.limits.shared_per_multiprocessor = emulator::device.limits.shared_per_block + 1024;
    // Some plans cut their work by the number of multiprocessors.
    if (seed % 2) emulator::device.limits.multiprocessors = 24;
    emulator::device.has_clusters = seed / 2 % 8 != 7;
    emulator::device.seed = seed;
    emulator::device.trace = trace;
}

const char *kernel_at_fault() { return emulator::running_kernel(); }
