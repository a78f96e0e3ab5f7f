// Runs the selected cases. Many threads prepare and check them. Without --concurrent only one calls at a
// time, so that a fault is blamed on the right case.
#include "harness/runner.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "harness/injection.h"
#include "harness/jobs.h"
#include "harness/launches.h"
#include "support/last_words.h"
#include "support/queue.h"

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

class Runner {
public:
    Runner(const Options &options, const char *program) : options_(options), program_(program) {
        for (const Target &target : PLATFORM.targets) passed_by[&target] = 0;
    }

    void run_all(const std::vector<Job> &jobs, uint64_t threads, bool on_gpu) {
        const std::string title = "one of the concurrent calls";
        std::optional<LastWords> last_words;
        if (options_.concurrent) last_words.emplace(title, hang_seconds());
        std::atomic<size_t> next = 0;
        const auto work = [&] {
            std::optional<OwnStream> stream;
            if (options_.concurrent && on_gpu) stream.emplace();
            Memory memory(options_.tight), rehearsal(false);
            for (size_t at = next++; at < jobs.size() && !stopped() && has_time(); at = next++) {
                if (!options_.each_kernel || adds_kernel(jobs[at], rehearsal)) run(jobs[at], memory);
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
    std::map<const Target *, std::atomic<uint64_t>> passed_by;
    RequestCounts injected{};

private:
    bool has_time() const {
        return !options_.seconds || seconds_since(start_) < static_cast<double>(options_.seconds);
    }

    unsigned hang_seconds() const {
        return options_.hang_seconds ? static_cast<unsigned>(options_.hang_seconds) : PLATFORM.hang_seconds;
    }

    std::string title_of(const Job &job) const {
        return job.spec.describe() + "\n  replay: " + program_ + " --target " + job.target->name +
               " --suite " + job.suite + " --seed " + std::to_string(job.seed) + " --case " +
               std::to_string(job.number) + (options_.inject_failures ? " --inject-failures" : "");
    }

    // A call on host arrays would read what its kernels did not write, so it counts as one kernel more.
    bool adds_kernel(const Job &job, Memory &memory) {
        if (job.target->tuning) prepare_device(*job.target, job.spec.seed, false);
        const std::unique_ptr<Attempt> trial = job.spec.prepare(memory);
        const bool on_host = trial->exec.memory == LANESORT_MEMORY_HOST;
        const auto kernels = rehearse([&] {
            if (!on_host) (void)trial->call();
        });
        const std::lock_guard<std::mutex> lock(calling_);
        std::array<uint64_t, KERNEL_COUNT + 1> &cases = cases_by_kernel_[{job.target, job.suite}];
        const auto launches = [&](size_t kernel) {
            return kernel < KERNEL_COUNT ? kernels[kernel] : on_host;
        };
        bool adds = false;
        for (size_t i = 0; i < cases.size(); i++) adds |= launches(i) && cases[i] < options_.each_kernel;
        for (size_t i = 0; i < cases.size(); i++) cases[i] += adds && launches(i);
        return adds;
    }

    // The case's own workspace is uploaded dirty, which initcheck counts as written.
    void adapt_to_sanitizer(Attempt &trial, const gpu_tuning &row) const {
        static thread_local gpu_tuning adapted;
        adapted = row;
        if (options_.unwritten) adapted.wide_bulk_stores = 0;
        if (options_.unwritten) trial.exec.workspace = nullptr;
        if (options_.one_wave) adapted.waves = 1;
        tuning_force(&adapted);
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
        if (job.target->tuning && (options_.unwritten || options_.one_wave))
            adapt_to_sanitizer(*trial, *job.target->tuning);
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
        attribute_launches_to(*job.target);
        std::string problem;
        try {
            problem = options_.inject_failures ? attempt_with_failures(job, title, memory)
                                               : attempt(job, title, memory);
        } catch (const CallFailed &failure) {
            problem = failure.what();
            if (failure.status == LANESORT_GPU_FAILURE && !PLATFORM.emulated) device_lost_ = true;
        }
        (problem.empty() ? passed : failed)++;
        passed_by.at(job.target) += problem.empty();
        if (!problem.empty()) std::printf("FAILED: %s\n  %s\n", title.c_str(), problem.c_str());
    }

    const Options &options_;
    std::string program_;
    const Clock::time_point start_ = Clock::now();
    std::mutex calling_;
    std::map<std::pair<const Target *, const char *>, std::array<uint64_t, KERNEL_COUNT + 1>>
        cases_by_kernel_;
    std::atomic<bool> device_lost_ = false;
};

int list(const Options &options) {
    for (const Job &job : select_jobs(select_targets(options), options))
        std::printf("%s %s %zu of seed %zu, %zu elements: %s\n", job.target->name, job.suite, job.number,
                    size_t{job.seed}, size_t{job.spec.elements}, job.spec.describe().c_str());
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

void run_targets(Runner &runner, const std::vector<const Target *> &targets, const Options &options) {
    const auto is_gpu = [](const Target *target) { return target->tuning != nullptr; };
    const bool on_gpu = std::any_of(targets.begin(), targets.end(), is_gpu);
    if (on_gpu) const Queue probe;  // fails once, and plainly, where there is no GPU
    // The CPU back end has threads of its own, and an injection would count another case's allocations.
    const bool parallel = !PLATFORM.emulated && !options.inject_failures && (on_gpu || options.concurrent);
    const uint64_t threads =
        options.threads ? options.threads : std::min(std::thread::hardware_concurrency(), 16u);
    const Clock::time_point start = Clock::now();
    const std::vector<Job> jobs = select_jobs(targets, options);
    runner.run_all(jobs, parallel ? threads : 1, on_gpu);
    for (const Target *target : targets) {
        const auto selected =
            std::count_if(jobs.begin(), jobs.end(), [&](const Job &job) { return job.target == target; });
        std::printf("%s: %zu cases passed, of %td listed, in %.1f s\n", target->name,
                    size_t{runner.passed_by.at(target)}, selected, seconds_since(start));
        if (options.kernels)
            std::printf("%s did not launch:%s\n", target->name, kernels_not_launched(*target).c_str());
    }
}

int run(const Options &options, const char *program) {
    Runner runner(options, program);
    const std::vector<const Target *> targets = select_targets(options);
    if (options.mixes_cases()) {
        run_targets(runner, targets, options);
    } else {
        for (const Target *target : targets)
            if (!runner.stopped()) run_targets(runner, {target}, options);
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
