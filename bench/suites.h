// The lists of workloads.
#pragma once

#include "options.h"

// Those that the options select. Throws std::invalid_argument for an unknown suite.
std::vector<Workload> workloads_of(const std::string &suite, const Options &options);
