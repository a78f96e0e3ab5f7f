#include "internals.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "call.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

bool timing_phases;
std::vector<Phase> phases;
uint32_t withheld_shared;  // bytes of each multiprocessor

// The blocks that would share the smaller multiprocessor divide the withheld memory among them. Then no
// further block fits, and L1 shrinks too.
uint32_t padding_of(const gpu_limits &limits, const gpu_launch &launch) {
    constexpr uint32_t RESERVED = 1024, GRANULE = 128, THREADS = 1536;
    const uint32_t blocks = std::min(limits.shared_per_multiprocessor / (launch.shared_size + RESERVED),
                                     THREADS / launch.threads);
    return withheld_shared / std::max(blocks, 1u) / GRANULE * GRANULE;
}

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
decltype(driver_open) __real_driver_open;
decltype(driver_launch) __real_driver_launch;
decltype(driver_zero) __real_driver_zero;

lanesort_status __wrap_driver_open(gpu_queue *queue, int32_t gpu, void *stream) {
    const lanesort_status status = __real_driver_open(queue, gpu, stream);
    if (status != LANESORT_OK) return status;
    queue->limits.shared_per_block -= withheld_shared;
    queue->limits.shared_per_multiprocessor -= withheld_shared;
    return status;
}

lanesort_status __wrap_driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    gpu_launch padded = *launch;
    padded.shared_size += padding_of(queue->limits, *launch);
    if (!timing_phases) return __real_driver_launch(queue, &padded, params);
#define NAME(name, ...) #name,
    static const std::string names[] = {LANESORT_KERNELS(NAME)};
    begin_phase(names[launch->kernel] + "<<<" + std::to_string(launch->blocks) + ", " +
                std::to_string(launch->threads) + ", " + std::to_string(launch->shared_size) + ">>>");
    padded.chained = false;
    return __real_driver_launch(queue, &padded, params);
}

lanesort_status __wrap_driver_zero(gpu_queue *queue, void *memory, size_t size) {
    if (timing_phases && size) begin_phase(std::to_string(size) + " bytes zeroed");
    return __real_driver_zero(queue, memory, size);
}
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

void force_tuning(const std::string &name, const Setting &setting, bool confine) {
    static const std::map<std::string, uint64_t gpu_tuning::*> fields = {
#define TUNING_FIELD(field, value) {#field, &gpu_tuning::field},
#include "gpu/runtime/tuning_fields.h"
    };
    std::map<std::string, const gpu_tuning *> rows = {{"own", nullptr}};
    for (const gpu_tuning *known : TUNING_ROWS) rows[known->name] = known;
    static gpu_tuning row;
    tuning_force(look_up(rows, name));
    gpu_queue queue;
    withheld_shared = 0;
    require(driver_open(&queue, 0, nullptr));
    row = *tuning_for(&queue.limits);
    driver_close(&queue);
    for (const auto &[field, value] : setting) row.*look_up(fields, field) = value;
    if (!tuning_fits(&row, &queue.limits))
        throw std::invalid_argument("that tuning row does not fit this card");
    withheld_shared = confine ? queue.limits.shared_per_block - static_cast<uint32_t>(row.block_shared) : 0;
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
