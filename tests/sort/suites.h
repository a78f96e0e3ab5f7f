// The one list of cases, scaled to what a path can afford.
#pragma once

#include "sort/case.h"

struct Scale {
    Path path;
    std::vector<uint64_t> switches;  // the longest length that each method takes
    uint64_t longest;
    // Up to this length every pattern meets every boundary length. Beyond it, cases thin out in proportion.
    uint64_t dense_up_to;
    uint64_t repeats;  // cases a boundary length, in the suites that do not cross it with every pattern
};

struct Suite {
    const char *name;
    std::vector<Case> (*cases)(const Scale &scale, Random &random);
};

const std::vector<Suite> &suites();

// The inputs that broke other GPU sorts.
std::vector<Case> contract_cases(const Scale &scale, Random &random);
