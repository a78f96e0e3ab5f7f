// The right answer, by a stable comparison sort of the keys' values. It shares no code with the library.
#pragma once

#include <vector>

#include "sort/key_types.h"

// Each key's bits, zero-extended.
using Keys = std::vector<uint64_t>;

struct Ordering {
    const KeyType *type;
    bool descending = false;
    bool nan_largest = false;
};

// A double holds every value of every float type exactly.
double float_value(const KeyType &type, uint64_t bits);

bool comes_before(const Ordering &ordering, uint64_t left, uint64_t right);

// The input position of each key of the sorted sequence.
std::vector<uint64_t> sorted_positions(const Ordering &ordering, const uint64_t *keys, size_t count);
