#include "sort/platform.h"

const Platform PLATFORM = {
    {
        {"hopper", &TUNING_HOPPER, 6'000'000, 1 << 19, 12},
        {"portable", &TUNING_PORTABLE, 4'500'000, 1 << 16, 4},
        {"tiny", &TUNING_TINY, 100'000, 100'000, 12},
        {"cpu", nullptr, 600'000, 1 << 15, 8, false},
    },
    false,
    20,
};

void prepare_device(const Target &target, uint64_t /*seed*/, bool /*trace*/) { tuning_force(target.tuning); }

const char *kernel_at_fault() { return nullptr; }
