// Tile shapes and the lengths at which methods switch, one row for each class of device.
#ifndef LANESORT_TUNING_H
#define LANESORT_TUNING_H

#include "gpu/driver.h"

typedef struct gpu_tuning gpu_tuning;

extern const gpu_tuning TUNING_HOPPER, TUNING_PORTABLE;
// For tests: reaches every level of every method with a few thousand keys.
extern const gpu_tuning TUNING_TINY;

// For tests and benchmarks: this thread's calls use `row`, or with NULL the device's own row again.
void tuning_force(const gpu_tuning *row);

#endif
