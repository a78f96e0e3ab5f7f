// The synthetic keys of all GPU benchmarks. These are C functions, since run.py calls them too.
#pragma once

#include <cstdint>

struct KeyRecipe {
    const char *name;
    const char *type;    // the name of the type that such keys usually have
    uint64_t parameter;  // the default of N, if `about` mentions it
    const char *about;
};

extern "C" {

// The recipe of this number, or null past the last.
const KeyRecipe *bench_recipe(int number);

// Fills `rows` rows of `length` keys, in the default stream if they lie on the device. A parameter of 0 means
// the default. Returns null, or why it failed.
const char *bench_fill(const char *recipe, uint64_t parameter, const char *type, uint64_t rows,
                       uint64_t length, void *keys, bool on_device);
}
