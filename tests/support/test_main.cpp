#define DOCTEST_CONFIG_IMPLEMENT
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS  // last_words.cpp takes them, and cooperates with the sanitizers
#include <cstdio>
#include <optional>

#include "support/last_words.h"
#include "support/test.h"

namespace {

constexpr unsigned HANG_SECONDS = 300;  // unless a test case has a doctest::timeout

bool matched_nothing;

// Names the test case that crashes or hangs.
class Watch : public doctest::IReporter {
public:
    explicit Watch(const doctest::ContextOptions &) {}

private:
    void test_case_start(const doctest::TestCaseData &test) override {
        name_ = test.m_name;
        last_words_.emplace(name_, test.m_timeout > 0 ? static_cast<unsigned>(test.m_timeout) : HANG_SECONDS);
    }
    void test_case_end(const doctest::CurrentTestCaseStats &) override { last_words_.reset(); }
    void test_run_end(const doctest::TestRunStats &run) override {
        matched_nothing = run.numTestCasesPassingFilters == 0;
    }

    void report_query(const doctest::QueryData &) override {}
    void test_run_start() override {}
    void test_case_reenter(const doctest::TestCaseData &) override {}
    void test_case_exception(const doctest::TestCaseException &) override {}
    void test_case_skipped(const doctest::TestCaseData &) override {}
    void subcase_start(const doctest::SubcaseSignature &) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData &) override {}
    void log_message(const doctest::MessageData &) override {}

    std::string name_;
    std::optional<LastWords> last_words_;
};

}  // namespace

int main(int count, char **words) {
    (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
    install_last_words([]() -> const char * { return nullptr; });
    doctest::registerReporter<Watch>("watch", 0, false);
    doctest::Context context;
    context.setOption("abort-after", 20);  // a check in a long loop would otherwise flood the log
    context.applyCommandLine(count, words);
    const int status = context.run();
    if (matched_nothing) std::puts("no test case has that name; --list-test-cases shows them");
    return status || matched_nothing;
}
