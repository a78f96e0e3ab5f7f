// What to measure, as the command line says it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "keys.h"
#include "lanesort.h"

using Words = std::vector<std::string>;

// Tuning fields and the values that replace theirs.
using Setting = std::vector<std::pair<std::string, uint64_t>>;

struct Case {
    std::string name, operation, ragged, tuning = "own";
    const KeyRecipe *recipe = bench_recipe(0);
    uint64_t parameter = 0;
    lanesort_type type = LANESORT_DEFAULT_TYPE;
    lanesort_layout layout = LANESORT_LAYOUT_ARRAY;
    lanesort_algorithm algorithm = LANESORT_ALGORITHM_AUTO;
    uint64_t rows = 1, length = 1 << 24, inner = 1;
    uint64_t k = 1, top_p = 90, payload_size = 0, cub_bits = 0;
    bool indices = false, unsorted = false, descending = false, calls = false, confine = false,
         phases = false, once = false;
    std::vector<Setting> settings = {{}};
};

void print_usage();

// One case for each combination of the values that the words list. Throws std::invalid_argument.
std::vector<Case> parse_cases(const Words &words);
