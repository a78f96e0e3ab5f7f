// Fills and checks a workload's arrays on the device.
#pragma once

#include <cstdint>
#include <string>

#include "distributions.h"
#include "lanesort.h"

// A dense array of (rows, length, inner), or `length` keys that `offsets` divides whole into segments.
struct Shape {
    uint64_t rows, length, inner;
    const int *offsets;
    uint32_t segments;
};

void generate_keys(void *keys, lanesort_type type, Distribution distribution, const Shape &shape);

// Element i of a payload holds the low bytes of i, repeated if it has more than 8.
void generate_payload(void *payload, uint32_t width, uint64_t count);

// Element i holds i % period, as the indices of unsorted rows would.
void generate_indices(void *indices, uint32_t width, uint64_t count, uint64_t period);

void generate_row_offsets(int *offsets, uint64_t rows, uint64_t length);

// Outputs that were not asked for are null. There are keys or indices.
struct SortedArrays {
    lanesort_type type;
    Shape shape;
    bool descending, stable;
    const void *keys, *keys_out, *indices_out, *payload_out;
    uint32_t index_width, payload_width;
};

// These return an empty string, or describe the first fault. A stable sort with indices is proved right.
// Without them, a checksum of each segment's items stands for the permutation.
std::string find_fault(const SortedArrays &arrays);
std::string find_difference(const void *ours, const void *peers, uint32_t width, uint64_t count);
