// Runs the selected cases. On a real GPU many threads prepare and check cases while one at a time calls, so
// that a fault is blamed on the right case.
#include "harness/runner.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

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
        std::atomic<size_t> next = 0;
        const auto work = [&] {
            Memory memory(options_.tight);
            for (size_t at = next++; at < jobs.size() && !stopped(); at = next++) run(jobs[at], memory);
        };
        std::vector<std::thread> others;
        while (others.size() + 1 < threads) others.emplace_back(work);
        work();
        for (std::thread &thread : others) thread.join();
    }

    bool stopped() const { return device_lost_ || failed >= options_.max_failures; }

    std::atomic<uint64_t> passed = 0, failed = 0;

private:
    std::string title_of(const Job &job) const {
        return job.spec.describe() + "\n  replay: " + program_ + " --target " + job.target->name +
               " --suite " + job.suite + " --seed " + std::to_string(options_.seed) + " --case " +
               std::to_string(job.number);
    }

    // Returns what is wrong, or an empty string.
    std::string attempt(const Job &job, const std::string &title, Memory &memory) {
        const ListedCase &spec = job.spec;
        if (job.target->tuning) prepare_device(*job.target, spec.seed, options_.verbose);
        const std::unique_ptr<Attempt> trial = spec.prepare(memory);
        const bool must_refuse = trial->must_be_refused();
        {
            const std::lock_guard<std::mutex> lock(calling_);
            const auto limit = static_cast<unsigned>(options_.hang_seconds);
            const LastWords last_words(title, limit ? limit : PLATFORM.hang_seconds);
            // Again, so that an emulated schedule does not depend on which allocations earlier cases left.
            if (job.target->tuning) prepare_device(*job.target, spec.seed, options_.verbose);
            memory.upload();
            const lanesort_status status = trial->call();
            if (must_refuse && status == LANESORT_OK) return "bad input in host memory was not refused";
            if (!must_refuse || status != LANESORT_INVALID_ARGUMENT) require_ok(status);
            memory.download();
        }
        return must_refuse ? memory.first_difference() : trial->check();
    }

    void run(const Job &job, Memory &memory) {
        const std::string title = title_of(job);
        if (options_.verbose) std::printf("%s\n", title.c_str());
        std::string problem;
        try {
            problem = attempt(job, title, memory);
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

bool is_selected(const Target &target, const Options &options) {
    return options.targets.empty() ? target.by_default : lists(options.targets, target.name);
}

int list(const Options &options) {
    for (const Target &target : PLATFORM.targets)
        if (is_selected(target, options))
            for (const Job &job : select_jobs(target, options))
                std::printf("%s %s %zu, %zu elements: %s\n", target.name, job.suite, job.number,
                            size_t{job.spec.elements}, job.spec.describe().c_str());
    return 0;
}

int run(const Options &options, const char *program) {
    Runner runner(options, program);
    for (const Target &target : PLATFORM.targets) {
        if (runner.stopped()) break;
        if (!is_selected(target, options)) continue;
        if (target.tuning) const Queue probe;  // fails once, and plainly, where there is no GPU
        const bool parallel = target.tuning && !PLATFORM.emulated;
        const uint64_t threads =
            options.threads ? options.threads : std::min(std::thread::hardware_concurrency(), 16u);
        const auto start = std::chrono::steady_clock::now();
        const std::vector<Job> jobs = select_jobs(target, options);
        runner.run_all(jobs, parallel ? threads : 1);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::printf("%s: %zu cases selected, %.1f s\n", target.name, jobs.size(), elapsed.count());
    }
    if (runner.stopped()) std::printf("stopped early\n");
    std::printf("%zu passed, %zu failed\n", size_t{runner.passed}, size_t{runner.failed});
    return runner.failed || !runner.passed;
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
