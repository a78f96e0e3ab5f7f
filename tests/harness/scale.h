// What a path can afford, to which each list of cases is scaled.
#pragma once

#include <set>

#include "harness/setting.h"

struct gpu_tuning;

struct Scale {
    Path path;
    std::vector<uint64_t> switches;  // the longest length that each method of the sort takes
    uint64_t longest;
    // Up to this length every pattern meets every boundary length. Beyond it, cases thin out in proportion.
    uint64_t dense_up_to;
    uint64_t repeats;  // cases a boundary length, in the suites that do not cross it with every pattern
    const gpu_tuning *tuning = nullptr;  // NULL for the CPU
};

// Each side of every power of two and every switch, and one length in every gap between powers.
std::set<uint64_t> boundary_lengths(const Scale &scale, Random &random);

// `dense_count` up to `dense_up_to`, and fewer in proportion beyond it.
uint64_t draw_case_count(uint64_t dense_count, uint64_t dense_up_to, uint64_t length, Random &random);

// Between 1 and `most`, with every power of two as likely as the next.
uint64_t draw_count(uint64_t most, Random &random);
