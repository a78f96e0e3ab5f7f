// Named tests that fail by throwing.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

struct Test {
    const char *name;
    void (*run)();
};

inline void expect(bool holds, const std::string &otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
}

// Runs the tests that the command line names, or else all. Returns the exit status.
int run_tests(const std::vector<Test> &tests, int count, char **words, unsigned hang_seconds);
