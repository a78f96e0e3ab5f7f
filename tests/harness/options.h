// The command line. No option but the seed changes what a numbered case is: the others only select.
#pragma once

#include <cstdint>
#include <string>

#include "core/sanitizer.h"

struct Options {
    std::string targets, suites, types, patterns;  // lists with commas; empty: the default
    uint64_t seed = 1;
    uint64_t only_case = UINT64_MAX;
    uint64_t cases = UINT64_MAX;
    uint64_t total = 0, seconds = 0;  // 0: one seed; no limit
    uint64_t each_kernel = 0;
    uint64_t min_length = 0, max_length = UINT64_MAX;
    uint64_t max_failures = 10;
    uint64_t threads = 0;
    uint64_t hang_seconds = 0;
    bool tight = ADDRESS_SANITIZER;
    bool unwritten = false, one_wave = false;
    bool concurrent = false;
    bool inject_failures = false;
    bool list = false;
    bool verbose = false;
    bool kernels = false;

    bool mixes_cases() const { return total || seconds || each_kernel; }
};

extern const char USAGE[];

// Throws std::invalid_argument.
Options parse_options(int count, char **words);

bool lists(const std::string &list, const char *name);
