// Which cases a run consists of.
#pragma once

#include "harness/options.h"
#include "harness/platform.h"
#include "harness/runner.h"

// A case, with all that its replay needs.
struct Job {
    const Target *target;
    const char *suite;
    uint64_t seed;
    size_t number;
    ListedCase spec;
};

// Without a card no row is left out, so that the run fails.
std::vector<const Target *> select_targets(const Options &options);

// Target after target, and suite after suite. Where the options mix them they are shuffled instead, so that a
// run that is cut short has had its share of each.
std::vector<Job> select_jobs(const std::vector<const Target *> &targets, const Options &options);
