// Runs the selected cases. Many threads prepare and check them. Without --concurrent only one calls at a
// time, so that a fault is blamed on the right case.
#include "harness/runner.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>

#include "harness/injection.h"
#include "harness/options.h"
#include "harness/platform.h"
#include "support/last_words.h"
#include "support/queue.h"

namespace {

struct Job {
    const Target *target;
    const char *suite;
    size_t number;
    ListedCase spec;
};

Scale scale_of(const Target &target) {
    Scale scale = {Path::cpu, {16, 256, 4096}, target.longest, target.dense_up_to, target.repeats};
    if (!target.tuning) return scale;
    uint64_t switches[TUNING_MAX_SWITCHES];
    scale.path = Path::device;
    scale.tuning = target.tuning;
    scale.switches.assign(switches, switches + tuning_switches(target.tuning, switches));
    return scale;
}

bool is_selected(const Job &job, const Options &options) {
    return (options.only_case == UINT64_MAX || options.only_case == job.number) &&
           job.spec.elements >= options.min_length && job.spec.elements <= options.max_length &&
           (options.types.empty() || lists(options.types, job.spec.type)) &&
           (options.patterns.empty() || lists(options.patterns, job.spec.pattern));
}

std::vector<Job> select_jobs(const Target &target, const Options &options) {
    std::vector<Job> jobs;
    uint64_t stream = target.longest;
    for (const Suite &suite : suites()) {
        Random random(options.seed, stream++);
        if (!options.suites.empty() && !lists(options.suites, suite.name)) continue;
        std::vector<Job> selected;
        size_t number = 0;
        for (ListedCase &spec : suite.cases(scale_of(target), random)) {
            Job job = {&target, suite.name, number++, std::move(spec)};
            if (is_selected(job, options)) selected.push_back(std::move(job));
        }
        const size_t count = std::min<size_t>(options.cases, selected.size());
        for (size_t i = 0; i < count; i++)
            jobs.push_back(
                selected[random.between(i * selected.size() / count, (i + 1) * selected.size() / count - 1)]);
    }
    return jobs;
}

class Runner {
public:
    Runner(const Options &options, const char *program) : options_(options), program_(program) {}

    void run_all(const std::vector<Job> &jobs, uint64_t threads) {
        const std::string title = "one of the concurrent calls";
        std::optional<LastWords> last_words;
        if (options_.concurrent) last_words.emplace(title, hang_seconds());
        std::atomic<size_t> next = 0;
        const auto work = [&] {
            std::optional<OwnStream> stream;
            if (options_.concurrent && !jobs.empty() && jobs[0].target->tuning) stream.emplace();
            Memory memory(options_.tight);
            for (size_t at = next++; at < jobs.size() && !stopped(); at = next++) {
                run(jobs[at], memory);
                if (last_words) last_words->postpone();
            }
        };
        std::vector<std::thread> others;
        while (others.size() + 1 < threads) others.emplace_back(work);
        work();
        for (std::thread &thread : others) thread.join();
    }

    bool stopped() const { return device_lost_ || failed >= options_.max_failures; }

    std::atomic<uint64_t> passed = 0, failed = 0;
    RequestCounts injected{};

private:
    unsigned hang_seconds() const {
        return options_.hang_seconds ? static_cast<unsigned>(options_.hang_seconds) : PLATFORM.hang_seconds;
    }

    std::string title_of(const Job &job) const {
        return job.spec.describe() + "\n  replay: " + program_ + " --target " + job.target->name +
               " --suite " + job.suite + " --seed " + std::to_string(options_.seed) + " --case " +
               std::to_string(job.number) + (options_.inject_failures ? " --inject-failures" : "");
    }

    // Makes the case real, and passes `call` its Attempt between the upload and the download.
    template <class Call>
    std::unique_ptr<Attempt> perform(const Job &job, const std::string &title, Memory &memory, Call call) {
        if (job.target->tuning) prepare_device(*job.target, job.spec.seed, options_.verbose);
        std::unique_ptr<Attempt> trial = job.spec.prepare(memory);
        std::unique_lock<std::mutex> lock(calling_, std::defer_lock);
        std::optional<LastWords> last_words;
        if (!options_.concurrent) {
            lock.lock();
            last_words.emplace(title, hang_seconds());
        }
        // Again, so that an emulated schedule does not depend on which allocations earlier cases left.
        if (job.target->tuning) prepare_device(*job.target, job.spec.seed, options_.verbose);
        if (options_.verbose) std::printf("  workspace of %zu bytes\n", trial->exec.workspace_size);
        memory.upload();
        call(*trial);
        memory.download();
        return trial;
    }

    // These return what is wrong, or an empty string.
    static std::string judge(Attempt &trial, lanesort_status status, const Memory &memory) {
        if (!trial.must_be_refused()) return trial.check();
        return status == LANESORT_OK ? "bad input in host memory was not refused" : memory.first_difference();
    }

    static void require_ok_or_refusal(const Attempt &trial, lanesort_status status) {
        if (!trial.must_be_refused() || status != LANESORT_INVALID_ARGUMENT) require_ok(status);
    }

    std::string attempt(const Job &job, const std::string &title, Memory &memory) {
        lanesort_status status = LANESORT_OK;
        const auto trial = perform(job, title, memory, [&](Attempt &made) {
            status = made.call();
            require_ok_or_refusal(made, status);
        });
        return judge(*trial, status, memory);
    }

    // A sort in chunks makes thousands of copies, with their waits and threads, so the later ones are
    // sampled.
    static uint64_t next_to_fail(const RequestKind &kind, uint64_t nth) {
        return nth + 1 + (kind.request == Request::launch ? 0 : nth / 16 * nth / 16);
    }

    // Without the case's workspace, so that the call must allocate one.
    std::string attempt_failing(const RequestKind &kind, uint64_t nth, RequestCounts &requests,
                                const Job &job, const std::string &title, Memory &memory) {
        lanesort_status status = LANESORT_OK;
        std::string problem;
        const auto trial = perform(job, title, memory, [&](Attempt &made) {
            made.exec.workspace = nullptr;
            const Injection injection(kind, nth);
            status = made.call();
            problem = Injection::check(status, made.exec.backend == LANESORT_BACKEND_CUDA &&
                                                   made.exec.memory == LANESORT_MEMORY_HOST);
            requests = Injection::requests();
            injected[static_cast<size_t>(kind.request)] += Injection::has_failed();
            if (!Injection::has_failed() || kind.status == LANESORT_OK) require_ok_or_refusal(made, status);
        });
        if (!problem.empty() || status == LANESORT_GPU_FAILURE) return problem;
        return status == LANESORT_OUT_OF_MEMORY ? memory.first_difference() : judge(*trial, status, memory);
    }

    // Counts the call's requests, fails each in turn, and then sees that the device still serves.
    std::string attempt_with_failures(const Job &job, const std::string &title, Memory &memory) {
        RequestCounts counted{}, ignored{};
        std::string problem = attempt_failing(REQUEST_KINDS[0], 0, counted, job, title, memory);
        if (!problem.empty()) return problem;
        for (const RequestKind &kind : REQUEST_KINDS) {
            const uint64_t count = counted[static_cast<size_t>(kind.request)];
            for (uint64_t nth = 1; nth <= count; nth = next_to_fail(kind, nth)) {
                problem = attempt_failing(kind, nth, ignored, job, title, memory);
                if (!problem.empty())
                    return "failing " + (kind.name + (" " + std::to_string(nth))) + ": " + problem;
            }
        }
        return attempt(job, title, memory);
    }

    void run(const Job &job, Memory &memory) {
        const std::string title = title_of(job);
        if (options_.verbose) std::printf("%s\n", title.c_str());
        std::string problem;
        try {
            problem = options_.inject_failures ? attempt_with_failures(job, title, memory)
                                               : attempt(job, title, memory);
        } catch (const CallFailed &failure) {
            problem = failure.what();
            if (failure.status == LANESORT_GPU_FAILURE && !PLATFORM.emulated) device_lost_ = true;
        }
        (problem.empty() ? passed : failed)++;
        if (!problem.empty()) std::printf("FAILED: %s\n  %s\n", title.c_str(), problem.c_str());
    }

    const Options &options_;
    std::string program_;
    std::mutex calling_;
    std::atomic<bool> device_lost_ = false;
};

// Without a card no row is left out, so that the run fails.
std::vector<Target> select_targets(const Options &options) {
    lanesort_gpu_info unused = {};
    gpu_limits card = {};
    const bool has_card = options.targets != "cpu" && driver_describe(0, &unused, &card) == LANESORT_OK;
    std::vector<Target> targets;
    for (const Target &target : PLATFORM.targets) {
        const bool by_default = target.tuning && (!has_card || tuning_fits(target.tuning, &card));
        const bool is_own = has_card && target.tuning == tuning_for(&card);
        const bool is_listed =
            lists(options.targets, target.name) || (is_own && lists(options.targets, "own"));
        if (options.targets.empty() ? by_default : is_listed) targets.push_back(target);
    }
    return targets;
}

int list(const Options &options) {
    for (const Target &target : select_targets(options))
        for (const Job &job : select_jobs(target, options))
            std::printf("%s %s %zu, %zu elements: %s\n", target.name, job.suite, job.number,
                        size_t{job.spec.elements}, job.spec.describe().c_str());
    return 0;
}

uint64_t report_injections(const Runner &runner) {
    uint64_t total = 0;
    for (const RequestKind &kind : REQUEST_KINDS) {
        const uint64_t count = runner.injected[static_cast<size_t>(kind.request)];
        if (count) std::printf("failures injected, %s: %zu\n", kind.name, size_t{count});
        total += count;
    }
    return total;
}

int run(const Options &options, const char *program) {
    Runner runner(options, program);
    for (const Target &target : select_targets(options)) {
        if (runner.stopped()) break;
        if (target.tuning) const Queue probe;  // fails once, and plainly, where there is no GPU
        // The CPU back end has threads of its own, and an injection would count another case's allocations.
        const bool parallel =
            !PLATFORM.emulated && !options.inject_failures && (target.tuning || options.concurrent);
        const uint64_t threads =
            options.threads ? options.threads : std::min(std::thread::hardware_concurrency(), 16u);
        const auto start = std::chrono::steady_clock::now();
        const std::vector<Job> jobs = select_jobs(target, options);
        runner.run_all(jobs, parallel ? threads : 1);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::printf("%s: %zu cases selected, %.1f s\n", target.name, jobs.size(), elapsed.count());
    }
    if (runner.stopped()) std::printf("stopped early\n");
    const bool injected_none = options.inject_failures && !report_injections(runner);
    std::printf("%zu passed, %zu failed\n", size_t{runner.passed}, size_t{runner.failed});
    return runner.failed || !runner.passed || injected_none;
}

}  // namespace

int main(int count, char **words) {
    (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
    install_last_words(kernel_at_fault);
#ifdef __GLIBC__
    // Giving each case's arrays back to the system would cost more in page faults than sorting them does.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
    try {
        const Options options = parse_options(count, words);
        return options.list ? list(options) : run(options, words[0]);
    } catch (const std::invalid_argument &error) {
        std::printf("%s\n\n%s\nSuites:", error.what(), USAGE);
        for (const Suite &suite : suites()) std::printf(" %s", suite.name);
        std::printf("\n");
        return 2;
    } catch (const std::exception &error) {
        std::printf("FAILED: %s\n0 passed, 1 failed\n", error.what());
        return 1;
    }
}
