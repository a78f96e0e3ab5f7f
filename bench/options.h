// The command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workload.h"

// The values that --set gives one field of the tuning row.
struct FieldValues {
    std::string field;
    std::vector<uint64_t> values;
};

struct Options {
    std::vector<std::string> suites;
    std::vector<std::string> filters, skips;
    std::string csv_path;
    int repeats = 0;
    bool help = false, list = false, phases = false, no_peer = false, no_check = false;

    std::string tuning_row;
    std::vector<FieldValues> fields;

    // For the sweeps and `case`. What is left empty takes the suite's default.
    std::vector<lanesort_type> types;
    std::vector<Outputs> outputs;
    std::vector<Distribution> distributions;
    std::vector<uint64_t> lengths;
    std::optional<uint64_t> shortest, longest, rows, elements, segments;
    uint64_t inner = 1;
    uint64_t step = 1;
    bool no_odd = false, descending = false, in_place = false, unstable = false;
    lanesort_algorithm algorithm = LANESORT_ALGORITHM_AUTO;

    bool selects(const std::string &workload_name) const;
};

// Throws std::invalid_argument.
Options parse_options(const std::vector<std::string> &arguments,
                      const std::vector<std::string> &default_suites);

std::string usage();
