// Prints a markdown table for each suite, and optionally writes the same rows as CSV.
#pragma once

#include <fstream>

#include "measure.h"

class Report {
public:
    explicit Report(const Options &options);

    void print_device() const;
    void begin_suite(const std::string &suite);
    void add(const Workload &workload, const std::string &setting, const Measurement &measurement);
    void print_summary() const;
    bool has_faults() const { return faults_ > 0; }

private:
    void write_csv(const Workload &workload, const std::string &setting, const Measurement &measurement,
                   const std::string &verdict);

    const Options &options_;
    std::ofstream csv_;
    std::string suite_;
    int rows_ = 0, misses_ = 0, faults_ = 0;
};
