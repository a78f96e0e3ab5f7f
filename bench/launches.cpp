#include "launches.h"

#include "device.h"

namespace {

// At most one is set.
std::vector<Phase> *listed = nullptr;
Event *next_mark = nullptr;

template <class Pointer>
class Watch {
public:
    Watch(Pointer &slot, Pointer target) : slot_(slot) { slot_ = target; }
    Watch(const Watch &) = delete;
    Watch &operator=(const Watch &) = delete;
    ~Watch() { slot_ = nullptr; }

private:
    Pointer &slot_;
};

}  // namespace

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): the linker fixes these names
extern "C" {
lanesort_status __real_driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params);
lanesort_status __real_driver_zero(gpu_queue *queue, void *memory, size_t size);

lanesort_status __wrap_driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    if (listed) {
        listed->push_back({.launch = *launch});
        return LANESORT_OK;
    }
    if (!next_mark) return __real_driver_launch(queue, launch, params);
    gpu_launch alone = *launch;
    alone.chained = false;
    (next_mark++)->record();
    return __real_driver_launch(queue, &alone, params);
}

lanesort_status __wrap_driver_zero(gpu_queue *queue, void *memory, size_t size) {
    if (size == 0) return LANESORT_OK;
    if (listed) {
        listed->push_back({.cleared_size = size});
        return LANESORT_OK;
    }
    if (next_mark) (next_mark++)->record();
    return __real_driver_zero(queue, memory, size);
}
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

const char *kernel_name(kernel_id kernel) {
#define KERNEL_NAME(name, params, file) #name,
    static const char *const names[] = {LANESORT_KERNELS(KERNEL_NAME)};
    return names[kernel];
}

std::vector<Phase> list_phases(const std::function<void()> &sort) {
    std::vector<Phase> phases;
    const Watch watch(listed, &phases);
    sort();
    return phases;
}

std::vector<Phase> time_phases(const std::function<void()> &prepare, const std::function<void()> &sort) {
    constexpr int RUNS = 3;
    constexpr double HOST_TIME_PER_PHASE = 20;  // microseconds, generously
    std::vector<Phase> phases = list_phases(sort);
    std::vector<Event> marks(phases.size() + 1);
    std::vector<std::vector<double>> times(phases.size());
    for (int run = 0; run < RUNS; run++) {
        prepare();
        stall_stream(HOST_TIME_PER_PHASE * static_cast<double>(marks.size()));
        const Watch watch(next_mark, marks.data());
        sort();
        marks.back().record();
        for (size_t i = 0; i < phases.size(); i++)
            times[i].push_back(marks[i + 1].microseconds_since(marks[i]));
    }
    for (size_t i = 0; i < phases.size(); i++) phases[i].time = median(times[i]);
    return phases;
}
