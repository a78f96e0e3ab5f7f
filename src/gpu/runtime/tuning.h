// Tile shapes and the lengths at which methods switch: one row for each class of card, named by the shared
// memory that a block may take there. tuning_fields.h explains the fields.
#ifndef LANESORT_GPU_RUNTIME_TUNING_H
#define LANESORT_GPU_RUNTIME_TUNING_H

#include "gpu/runtime/driver.h"

enum { MAX_LEVELS = 3 };  // of partitioning; longer segments take radix passes

typedef struct gpu_tuning {
    const char *name;
#define TUNING_FIELD(field, value) uint64_t field;
#include "gpu/runtime/tuning_fields.h"
#undef TUNING_FIELD
} gpu_tuning;

extern const gpu_tuning TUNING_227K, TUNING_163K, TUNING_99K, TUNING_64K;
// For tests: reaches every level of every method with a few thousand keys.
extern const gpu_tuning TUNING_TINY;

// The cards' rows from the largest down, and then the tiny one.
enum { TUNING_ROW_COUNT = 5 };
extern const gpu_tuning *const TUNING_ROWS[TUNING_ROW_COUNT];

// Whether a card can launch all that the row plans.
bool tuning_fits(const gpu_tuning *row, const gpu_limits *limits);

// The first row that fits.
const gpu_tuning *tuning_for(const gpu_limits *limits);

// For tests and benchmarks: this thread's calls use `row`, or with NULL the device's own row again.
void tuning_force(const gpu_tuning *row);

enum { TUNING_MAX_SWITCHES = 18 };

// For tests: the longest length that each method takes, for 32-bit keys with indices. Returns their number.
size_t tuning_switches(const gpu_tuning *row, uint64_t lengths[TUNING_MAX_SWITCHES]);

#endif
