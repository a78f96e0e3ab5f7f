#include "harness/options.h"

#include <charconv>
#include <map>
#include <stdexcept>

const char USAGE[] = R"(Runs seeded cases and compares the results, bit for bit, with an oracle.
  --target LIST     cpu, or the tuning rows 227k, 163k, 99k, 64k and tiny; `own` is the card's own row
                    (default: every row that fits the card)
  --suite LIST      of those below
  --type LIST       such as float32,int64
  --pattern LIST    such as uniform,zipf
  --seed N          draws other cases (default 1)
  --case N          only this case of each suite
  --cases N         at most this many cases of each suite, spread over its lengths
  --total N         this many cases of each target, from one seed after another
  --seconds N       starts no case after this time
  --each-kernel N   only enough cases that each suite launches each kernel N times, as far as it can;
                    this and the two above shuffle the cases
  --min-length N    skips cases with fewer elements in all
  --max-length N    skips cases with more
  --max-failures N  stops after this many (default 10)
  --threads N       cases in flight at once (default: one a core); the emulator takes one
  --concurrent      their calls overlap too, each on its thread's own stream
  --inject-failures first repeats each case with every allocation and launch failing in turn
  --hang-seconds N  gives up on a call that takes longer
  --tight           ends each allocation where its array ends, for memory checkers
  --unwritten       leaves the workspace unwritten and avoids bulk stores, for initcheck
  --one-wave        launches few blocks, and no more clusters than run at once, for synccheck
  --list            prints the selected cases and runs none
  --verbose         prints each case first and, on the emulator, each launch
  --kernels         ends with the kernels that each target did not launch
)";

Options parse_options(int count, char **words) {
    Options options;
    const std::map<std::string, bool *> flags = {{"--concurrent", &options.concurrent},
                                                 {"--inject-failures", &options.inject_failures},
                                                 {"--tight", &options.tight},
                                                 {"--one-wave", &options.one_wave},
                                                 {"--unwritten", &options.unwritten},
                                                 {"--kernels", &options.kernels},
                                                 {"--list", &options.list},
                                                 {"--verbose", &options.verbose}};
    const std::map<std::string, std::string *> names = {{"--target", &options.targets},
                                                        {"--suite", &options.suites},
                                                        {"--type", &options.types},
                                                        {"--pattern", &options.patterns}};
    const std::map<std::string, uint64_t *> numbers = {
        {"--seed", &options.seed},
        {"--case", &options.only_case},
        {"--cases", &options.cases},
        {"--total", &options.total},
        {"--seconds", &options.seconds},
        {"--each-kernel", &options.each_kernel},
        {"--min-length", &options.min_length},
        {"--max-length", &options.max_length},
        {"--max-failures", &options.max_failures},
        {"--threads", &options.threads},
        {"--hang-seconds", &options.hang_seconds},
    };
    for (int at = 1; at < count; at++) {
        const std::string option = words[at];
        if (flags.count(option)) {
            *flags.at(option) = true;
            continue;
        }
        if (!names.count(option) && !numbers.count(option))
            throw std::invalid_argument("unknown option " + option);
        if (++at == count) throw std::invalid_argument(option + " needs a value");
        const std::string value = words[at];
        if (names.count(option)) {
            *names.at(option) = value;
            continue;
        }
        const char *end = value.data() + value.size();
        const std::from_chars_result result = std::from_chars(value.data(), end, *numbers.at(option));
        if (result.ec != std::errc() || result.ptr != end)
            throw std::invalid_argument(option + " needs a number");
    }
    if (options.concurrent && options.inject_failures)
        throw std::invalid_argument("--inject-failures takes one call at a time, so not --concurrent");
    return options;
}

bool lists(const std::string &list, const char *name) {
    return ("," + list + ",").find("," + std::string(name) + ",") != std::string::npos;
}
