#include "harness/platform.h"

const Platform PLATFORM = {
    {
        {"hopper", &TUNING_HOPPER, 5'600'000, 1 << 17, 12},
        {"portable", &TUNING_PORTABLE, 5'600'000, 1 << 15, 2},
        {"tiny", &TUNING_TINY, 100'000, 100'000, 6},
        {"cpu", nullptr, 600'000, 1 << 14, 6, false},
    },
    false,
    20,
};

void prepare_device(const Target &target, uint64_t /*seed*/, bool /*trace*/) { tuning_force(target.tuning); }

const char *kernel_at_fault() { return nullptr; }
