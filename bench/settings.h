// The tuning rows to run each workload with.
#pragma once

#include "options.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

struct Setting {
    std::string name;  // empty for a row with no overrides
    gpu_tuning row;
};

// Every combination of the --set values; at least one. Throws std::invalid_argument for unknown names.
std::vector<Setting> settings_for(const Options &options);
