#include "harness/platform.h"

const Platform PLATFORM = {
    {
        {"227k", &TUNING_227K, 5'600'000, 1 << 17, 12},
        {"163k", &TUNING_163K, 5'600'000, 1 << 15, 2},
        {"99k", &TUNING_99K, 5'600'000, 1 << 15, 2},
        {"64k", &TUNING_64K, 5'600'000, 1 << 15, 2},
        {"tiny", &TUNING_TINY, 100'000, 100'000, 6},
        {"cpu", nullptr, 600'000, 1 << 14, 6},
    },
    false,
    20,
};

void prepare_device(const Target &target, uint64_t /*seed*/, bool /*trace*/) { tuning_force(target.tuning); }

const char *kernel_at_fault() { return nullptr; }
