// The main program of an operation's tests: selects among its seeded cases, runs them and reports.
#pragma once

#include <functional>
#include <memory>

#include "harness/scale.h"

// A case made real in a Memory, which the runner uploads before call() and downloads after it.
class Attempt {
public:
    Attempt() = default;
    Attempt(const Attempt &) = delete;
    Attempt &operator=(const Attempt &) = delete;
    virtual ~Attempt() = default;

    virtual lanesort_status call() = 0;
    // Then the call must give LANESORT_INVALID_ARGUMENT and change nothing.
    virtual bool must_be_refused() const = 0;
    // Returns what is wrong, or an empty string.
    virtual std::string check() = 0;

    lanesort_exec exec{};
};

struct ListedCase {
    uint64_t seed, elements;
    const char *type, *pattern;
    std::function<std::string()> describe;
    std::function<std::unique_ptr<Attempt>(Memory &)> prepare;
};

struct Suite {
    const char *name;
    std::function<std::vector<ListedCase>(const Scale &, Random &)> cases;
};

// A Spec is a Setting with elements(), type_name(), pattern_name() and a free describe(). A Trial is an
// Attempt made from a Spec and a Memory.
template <class Trial, class Spec>
Suite suite_of(const char *name, std::vector<Spec> (*make_cases)(const Scale &, Random &)) {
    return {
        name, [make_cases](const Scale &scale, Random &random) {
            std::vector<ListedCase> listed;
            for (Spec &made : make_cases(scale, random)) {
                const auto spec = std::make_shared<const Spec>(std::move(made));
                listed.push_back({spec->seed, spec->elements(), spec->type_name(), spec->pattern_name(),
                                  [spec] { return describe(*spec); },
                                  [spec](Memory &memory) { return std::make_unique<Trial>(*spec, memory); }});
            }
            return listed;
        }};
}

// Each program defines this.
const std::vector<Suite> &suites();
