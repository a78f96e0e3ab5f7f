#include "report.h"

#include <algorithm>
#include <cstdio>

namespace {

// Zero stands for no value.
std::string number(double value, int decimals) {
    char text[32] = "";
    if (value != 0) (void)std::snprintf(text, sizeof text, "%.*f", decimals, value);
    return text;
}

std::string time_text(double time) { return number(time, time < 1000 ? 1 : 0); }

double ratio_of(const Measurement &measurement) {
    return measurement.time != 0 ? measurement.peer_time / measurement.time : 0;
}

size_t launches_of(const Measurement &measurement) {
    const auto is_launch = [](const Phase &phase) { return phase.cleared_size == 0; };
    return static_cast<size_t>(std::ranges::count_if(measurement.phases, is_launch));
}

void print_phase(const Phase &phase) {
    const gpu_launch &launch = phase.launch;
    char text[128];
    if (phase.cleared_size) {
        (void)std::snprintf(text, sizeof text, "clear %zu bytes", phase.cleared_size);
    } else {
        (void)std::snprintf(text, sizeof text, "%s %u x %u, %u shared", kernel_name(launch.kernel),
                            launch.blocks, launch.threads, launch.shared_size);
    }
    std::printf("|   - %-46s | %7s |\n", text, time_text(phase.time).c_str());
}

}  // namespace

Report::Report(const Options &options) : options_(options) {
    if (options.csv_path.empty()) return;
    csv_.open(options.csv_path);
    if (!csv_) throw std::runtime_error("cannot write " + options.csv_path);
    csv_ << "suite,workload,setting,type,distribution,rows,length,inner,outputs,algorithm,time_us,peer,"
            "peer_time_us,ratio,bar,goal,copy_time_us,workspace_bytes,input_bytes,launches,verdict\n";
}

void Report::print_device() const {
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    if (lanesort_describe_gpu(0, &info) != LANESORT_OK) throw LibraryError(lanesort_last_error());
    std::printf("lanesort %s on %s, built with CUDA %d.%d. Times are in microseconds.\n", lanesort_version(),
                info.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    std::printf(
        "Ratio: the peer's time over ours. Copy: a device copy that moves the inputs' and outputs' bytes.\n"
        "Workspace: its bytes over the input's. Quoted: torch 2.11 on an H100 80GB HBM3, not run here.\n");
}

void Report::begin_suite(const std::string &suite) {
    suite_ = suite;
    std::printf("\n## %s\n\n", suite.c_str());
    std::printf(
        "| Workload | Time | Peer | Its time | Ratio | Bar | Goal | Copy | Workspace | Launches | Result |\n"
        "|---|--:|---|--:|--:|--:|--:|--:|--:|--:|---|\n");
    (void)std::fflush(stdout);
}

void Report::add(const Workload &workload, const std::string &setting, const Measurement &measurement) {
    const double ratio = ratio_of(measurement);
    const bool misses = measurement.fault.empty() && ratio != 0 && ratio < workload.bar;
    rows_++;
    misses_ += misses;
    faults_ += !measurement.fault.empty();
    std::string verdict = measurement.fault;
    if (verdict.empty()) verdict = options_.no_check ? "unchecked" : misses ? "below bar" : "ok";

    const std::string name = workload.name() + (setting.empty() ? "" : " [" + setting + "]");
    const double workspace =
        static_cast<double>(measurement.workspace_size) / static_cast<double>(workload.input_bytes());
    std::printf("| %-50s | %7s | %s | %7s | %5s | %4s | %4s | %6s | %5s | %2zu | %s |\n", name.c_str(),
                time_text(measurement.time).c_str(), measurement.peer_name.c_str(),
                time_text(measurement.peer_time).c_str(), number(ratio, 2).c_str(),
                number(workload.bar, workload.bar < 1 ? 2 : 1).c_str(), number(workload.goal, 1).c_str(),
                time_text(measurement.copy_time).c_str(), workspace == 0 ? "0" : number(workspace, 2).c_str(),
                launches_of(measurement), verdict.c_str());
    if (options_.phases) std::ranges::for_each(measurement.phases, print_phase);
    (void)std::fflush(stdout);
    if (csv_.is_open()) write_csv(workload, setting, measurement, verdict);
}

void Report::write_csv(const Workload &workload, const std::string &setting, const Measurement &measurement,
                       const std::string &verdict) {
    csv_ << suite_ << ',' << workload.name() << ',' << setting << ',' << lanesort_type_name(workload.type)
         << ',' << DISTRIBUTION_NAMES[static_cast<size_t>(workload.distribution)] << ',' << workload.rows
         << ',' << workload.length << ',' << workload.inner << ',' << name_of(workload.outputs) << ','
         << ALGORITHM_NAMES[workload.algorithm] << ',' << number(measurement.time, 2) << ','
         << measurement.peer_name << ',' << number(measurement.peer_time, 2) << ','
         << number(ratio_of(measurement), 3) << ',' << number(workload.bar, 2) << ','
         << number(workload.goal, 2) << ',' << number(measurement.copy_time, 2) << ','
         << measurement.workspace_size << ',' << workload.input_bytes() << ',' << launches_of(measurement)
         << ",\"" << verdict << "\"\n"
         << std::flush;
    if (!csv_) throw std::runtime_error("cannot write " + options_.csv_path);
}

void Report::print_summary() const {
    if (rows_) std::printf("\n%d rows: %d below their bar, %d wrong or failed.\n", rows_, misses_, faults_);
}
