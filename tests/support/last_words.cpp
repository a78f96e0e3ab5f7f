#include "support/last_words.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "core/sanitizer.h"

namespace {

std::atomic<const char *> current_text;
const char *(*running_kernel)();

void say(const char *text) {
    if (write(STDOUT_FILENO, text, std::strlen(text)) < 0) _exit(1);
}

void die(int signal_number) {
    say(signal_number == SIGALRM ? "HUNG" : "CRASHED");
    if (const char *kernel = running_kernel()) {
        say(" in kernel ");
        say(kernel);
    }
    const char *text = current_text;
    say(": ");
    say(text ? text : "outside the library");
    say("\n");
    (void)std::raise(
        signal_number);  // the handler is reset, so this leaves a debugger or a core file the truth
}

}  // namespace

#if ADDRESS_SANITIZER
// Both sanitizers end a report with abort(), which comes to the handler above.
// NOLINTBEGIN(clang-diagnostic-reserved-identifier)
extern "C" const char *__asan_default_options() { return "abort_on_error=1"; }
extern "C" const char *__ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
// NOLINTEND(clang-diagnostic-reserved-identifier)
#endif

void install_last_words(const char *(*kernel)()) {
    running_kernel = kernel;
    struct sigaction action = {};
    action.sa_handler = die;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    for (const int signal_number : {SIGALRM, SIGABRT, SIGILL}) sigaction(signal_number, &action, nullptr);
    if (ADDRESS_SANITIZER) return;  // it explains these better
    for (const int signal_number : {SIGSEGV, SIGBUS, SIGFPE}) sigaction(signal_number, &action, nullptr);
}

LastWords::LastWords(const std::string &text, unsigned seconds) : seconds_(seconds) {
    current_text = text.c_str();
    postpone();
}

void LastWords::postpone() const { alarm(seconds_); }

LastWords::~LastWords() {
    alarm(0);
    current_text = nullptr;
}
