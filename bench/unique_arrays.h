// Fills and checks the arrays of the benchmark of unique and lexsort, on the device.
#pragma once

#include <cstdint>
#include <string>

#include "lanesort.h"

// U is uniform on (0, 1), and N standard normal.
enum class Keys {
    below,     // uniform below `count`
    ids,       // floor(count^U)
    hashes,    // uniform among `count` random words
    distinct,  // random words, all different if they have 64 bits
    runs,      // rising by one every `count` rows
    prices     // float64 100 exp(N), rounded to cents
};

struct ColumnRecipe {
    lanesort_type type;
    Keys keys;
    uint64_t count = 0;
};

// Its keys order as signed integers do, which positive floats also satisfy.
struct DeviceColumn {
    void *keys;
    uint32_t width;
    uint64_t stride;  // in elements
};

void generate_column(const DeviceColumn &column, const ColumnRecipe &recipe, uint64_t rows, uint64_t seed);

// These check int64 outputs, and return an empty string or a fault. The first takes a list of columns in
// device memory. The second takes sorted groups with `count_out` and `keys_out`. It also checks the inverse
// and the counts, if they are there, and uses the counts up.
std::string find_order_fault(const DeviceColumn *columns, uint64_t column_count, const void *indices,
                             uint64_t rows);
std::string find_group_fault(const lanesort_unique_args &args);
