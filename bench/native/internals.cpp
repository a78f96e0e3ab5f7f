#include "internals.h"

#include <map>
#include <stdexcept>

#include "call.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

bool timing_phases;
std::vector<Phase> phases;

void begin_phase(const std::string &launch) {
    phases.push_back({launch, 0});
    mark();
}

template <class Value>
Value look_up(const std::map<std::string, Value> &table, const std::string &name) {
    if (table.contains(name)) return table.at(name);
    std::string message = "`" + name + "` is none of:";
    for (const auto &entry : table) message.append(" ").append(entry.first);
    throw std::invalid_argument(message);
}

}  // namespace

// The linker sends the library's calls of driver_NAME to __wrap_driver_NAME.
// NOLINTBEGIN(clang-diagnostic-reserved-identifier)
extern "C" {
decltype(driver_launch) __real_driver_launch;
decltype(driver_zero) __real_driver_zero;

lanesort_status __wrap_driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    if (!timing_phases) return __real_driver_launch(queue, launch, params);
#define NAME(name, ...) #name,
    static const std::string names[] = {LANESORT_KERNELS(NAME)};
    begin_phase(names[launch->kernel] + "<<<" + std::to_string(launch->blocks) + ", " +
                std::to_string(launch->threads) + ", " + std::to_string(launch->shared_size) + ">>>");
    gpu_launch alone = *launch;
    alone.chained = false;
    return __real_driver_launch(queue, &alone, params);
}

lanesort_status __wrap_driver_zero(gpu_queue *queue, void *memory, size_t size) {
    if (timing_phases && size) begin_phase(std::to_string(size) + " bytes zeroed");
    return __real_driver_zero(queue, memory, size);
}
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

void force_tuning(const std::string &name, const Setting &setting) {
    static const std::map<std::string, const gpu_tuning *> rows = {
        {"own", nullptr}, {"hopper", &TUNING_HOPPER}, {"portable", &TUNING_PORTABLE}, {"tiny", &TUNING_TINY}};
#define FIELD(field) {#field, &gpu_tuning::field},
    static const std::map<std::string, uint64_t gpu_tuning::*> fields = {LANESORT_TUNING_FIELDS(FIELD)};
    static gpu_tuning row;
    tuning_force(look_up(rows, name));
    gpu_queue queue;
    require(driver_open(&queue, 0, nullptr));
    row = *tuning_for(&queue.limits);
    driver_close(&queue);
    for (const auto &[field, value] : setting) row.*look_up(fields, field) = value;
    tuning_force(&row);
}

std::vector<Phase> time_phases(const Work &call) {
    struct Watch {
        Watch() { timing_phases = true; }
        ~Watch() { timing_phases = false; }
    } const watch;
    const std::vector<double> times = time_marks([&] { phases.clear(), call(); }, true);
    for (size_t i = 0; i < phases.size(); i++) phases[i].microseconds = times[i];
    return phases;
}
