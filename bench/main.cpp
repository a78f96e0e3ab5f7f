#include <cstdio>
#include <memory>

#include "kernels.h"
#include "report.h"
#include "suites.h"

namespace {

// Wakes an idle GPU, whose clocks would otherwise still be rising under the first workload.
constexpr double WARM_UP_TIME = 50e3;  // microseconds

class Runner {
public:
    explicit Runner(const Options &options)
        : options_(options), settings_(settings_for(options)), report_(options) {
        report_.print_device();
        stall_stream(WARM_UP_TIME);
    }

    void run_suite(const std::string &suite, const std::vector<Workload> &workloads) {
        if (suite == "kernels") return print_kernels(workloads, settings_);
        report_.begin_suite(suite);
        for (const Workload &workload : workloads) {
            try {
                run_with_room(workload);
            } catch (const std::runtime_error &error) {
                throw std::runtime_error(workload.name() + ": " + error.what());
            }
        }
    }

    int finish() const {
        report_.print_summary();
        return report_.has_faults() ? 1 : 0;
    }

private:
    // The buffers of earlier workloads may be what fills the GPU, so a second attempt starts without them.
    void run_with_room(const Workload &workload) {
        size_t settings_done = 0;
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                Trial trial(workload, options_, *buffers_);
                for (; settings_done < settings_.size(); settings_done++) {
                    const Setting &setting = settings_[settings_done];
                    tuning_force(&setting.row);
                    report_.add(workload, setting.name, trial.measure());
                }
                return;
            } catch (const OutOfDeviceMemory &) {
                buffers_ = std::make_unique<Buffers>();
            }
        }
        report_.add(workload, settings_[settings_done].name, {.fault = "FAILED: too large for this GPU"});
    }

    const Options &options_;
    const std::vector<Setting> settings_;
    Report report_;
    std::unique_ptr<Buffers> buffers_ = std::make_unique<Buffers>();
};

int run(const Options &options) {
    if (options.help) {
        std::printf("%s", usage().c_str());
        return 0;
    }
    // All lists come first, so that a mistake in the last suite's name costs no GPU time.
    std::vector<std::vector<Workload>> lists;
    size_t selected = 0;
    for (const std::string &suite : options.suites)
        selected += lists.emplace_back(workloads_of(suite, options)).size();
    if (selected == 0) throw std::invalid_argument("the options select no workload");
    if (options.list) {
        for (const std::vector<Workload> &list : lists) {
            for (const Workload &workload : list) std::printf("%s\n", workload.name().c_str());
        }
        return 0;
    }

    Runner runner(options);
    for (size_t i = 0; i < lists.size(); i++) {
        if (!lists[i].empty()) runner.run_suite(options.suites[i], lists[i]);
    }
    return runner.finish();
}

}  // namespace

int main(int argc, char **argv) {
    try {
        return run(parse_options({argv + 1, argv + argc}, {"basics", "array", "rows"}));
    } catch (const std::invalid_argument &error) {
        (void)std::fprintf(stderr, "lanesort-bench: %s; see --help\n", error.what());
        return 2;
    } catch (const std::exception &error) {
        (void)std::fflush(stdout);
        (void)std::fprintf(stderr, "lanesort-bench: %s\n", error.what());
        return 1;
    }
}
