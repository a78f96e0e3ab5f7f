// What the tests of whole calls share. They run on the emulator, which counts the driver's calls.
#pragma once

#include "sort/trial.h"
#include "support/checks.h"

inline constexpr Path PATHS[] = {Path::cpu, Path::device, Path::staged};

// Normal float32 keys with every kind of output, each in an array of its own.
inline Case plain_case(Path path, uint64_t length) {
    Case spec;
    spec.path = path;
    spec.pattern = &pattern_named("normal");
    spec.ordering.type = &key_type(LANESORT_FLOAT32);
    spec.length = length;
    spec.indices = true;
    spec.payloads = {{4, Output::separate}, {12, Output::separate}};
    return spec;
}

inline lanesort_status sort_and_download(Trial &trial) {
    trial.upload();
    const lanesort_status status = lanesort_sort(&trial.args, &trial.exec);
    trial.download();
    return status;
}

inline void expect_status(lanesort_status found, lanesort_status wanted, const std::string &call) {
    expect(found == wanted, call + ": " + lanesort_status_name(found) + " in place of " +
                                lanesort_status_name(wanted) + " (last error: " + lanesort_last_error() +
                                ")");
}

inline void expect_no_problem(const std::string &problem, const std::string &call) {
    expect(problem.empty(), call + ": " + problem);
}
