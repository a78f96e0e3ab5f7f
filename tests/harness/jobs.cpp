#include "harness/jobs.h"

#include <algorithm>

namespace {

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

std::vector<Job> jobs_of_seed(const Target &target, uint64_t seed, const Options &options) {
    std::vector<Job> jobs;
    uint64_t stream = target.longest;
    for (const Suite &suite : suites()) {
        Random random(seed, stream++);
        if (!options.suites.empty() && !lists(options.suites, suite.name)) continue;
        std::vector<Job> selected;
        size_t number = 0;
        for (ListedCase &spec : suite.cases(scale_of(target), random)) {
            Job job = {&target, suite.name, seed, number++, std::move(spec)};
            if (is_selected(job, options)) selected.push_back(std::move(job));
        }
        const size_t count = std::min<size_t>(options.cases, selected.size());
        for (size_t i = 0; i < count; i++)
            jobs.push_back(std::move(selected[random.between(i * selected.size() / count,
                                                             (i + 1) * selected.size() / count - 1)]));
    }
    return jobs;
}

void shuffle(std::vector<Job> &jobs, uint64_t seed) {
    Random random(seed);
    for (size_t count = jobs.size(); count > 1; count--)
        std::swap(jobs[count - 1], jobs[random.below(count)]);
}

// A seed that selects nothing ends the search, since the target may have no such cases at all.
void add_total(std::vector<Job> &jobs, const Target &target, const Options &options) {
    for (uint64_t seed = options.seed, missing = options.total; missing; seed++) {
        std::vector<Job> drawn = jobs_of_seed(target, seed, options);
        if (drawn.empty()) return;
        shuffle(drawn, seed);
        for (size_t i = 0; i < drawn.size() && missing; i++, missing--) jobs.push_back(std::move(drawn[i]));
    }
}

}  // namespace

std::vector<const Target *> select_targets(const Options &options) {
    lanesort_gpu_info unused = {};
    gpu_limits card = {};
    const bool has_card = options.targets != "cpu" && driver_describe(0, &unused, &card) == LANESORT_OK;
    std::vector<const Target *> targets;
    for (const Target &target : PLATFORM.targets) {
        const bool by_default = target.tuning && (!has_card || tuning_fits(target.tuning, &card));
        const bool is_own = has_card && target.tuning == tuning_for(&card);
        const bool is_listed =
            lists(options.targets, target.name) || (is_own && lists(options.targets, "own"));
        if (options.targets.empty() ? by_default : is_listed) targets.push_back(&target);
    }
    return targets;
}

std::vector<Job> select_jobs(const std::vector<const Target *> &targets, const Options &options) {
    std::vector<Job> jobs;
    for (const Target *target : targets) {
        if (options.total) {
            add_total(jobs, *target, options);
        } else {
            for (Job &job : jobs_of_seed(*target, options.seed, options)) jobs.push_back(std::move(job));
        }
    }
    if (options.mixes_cases()) shuffle(jobs, options.seed);
    return jobs;
}
