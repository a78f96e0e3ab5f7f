#include "support/checks.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "support/last_words.h"

namespace {

bool passes(const Test &test, unsigned hang_seconds) {
    const std::string name = test.name;
    const LastWords last_words(name, hang_seconds);
    const auto start = std::chrono::steady_clock::now();
    try {
        test.run();
    } catch (const std::exception &error) {
        std::printf("FAILED %s: %s\n", test.name, error.what());
        return false;
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("ok %s, %.1f s\n", test.name, elapsed.count());
    return true;
}

}  // namespace

int run_tests(const std::vector<Test> &tests, int count, char **words, unsigned hang_seconds) {
    (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
    install_last_words([]() -> const char * { return nullptr; });
    const std::vector<std::string> names(words + 1, words + count);
    for (const std::string &name : names) {
        if (std::any_of(tests.begin(), tests.end(), [&](const Test &test) { return name == test.name; }))
            continue;
        std::printf("no test is named %s; there are:\n", name.c_str());
        for (const Test &test : tests) std::printf("  %s\n", test.name);
        return 2;
    }
    int passed = 0, failed = 0;
    for (const Test &test : tests)
        if (names.empty() || std::count(names.begin(), names.end(), test.name) > 0)
            (passes(test, hang_seconds) ? passed : failed)++;
    std::printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}
