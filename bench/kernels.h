#pragma once

#include "settings.h"

// Prints each kernel's resources, with a line for each shape in which the workloads would launch it.
void print_kernels(const std::vector<Workload> &workloads, const std::vector<Setting> &settings);
