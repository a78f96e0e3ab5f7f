#include "harness/launches.h"

#include <atomic>

namespace {

#define KERNEL_NAME(name, params, file) #name,
constexpr const char *NAMES[] = {LANESORT_KERNELS(KERNEL_NAME)};

// A bit for each target.
std::atomic<uint32_t> launched_by[KERNEL_COUNT];
thread_local uint32_t own_target;
thread_local std::bitset<KERNEL_COUNT> *rehearsed;

uint32_t bit_of(const Target &target) { return 1u << (&target - PLATFORM.targets.data()); }

}  // namespace

void attribute_launches_to(const Target &target) { own_target = bit_of(target); }

bool note_launch(kernel_id kernel) {
    if (rehearsed) {
        rehearsed->set(kernel);
    } else {
        launched_by[kernel] |= own_target;
    }
    return !rehearsed;
}

std::bitset<KERNEL_COUNT> rehearse(const std::function<void()> &call) {
    std::bitset<KERNEL_COUNT> kernels;
    rehearsed = &kernels;
    call();
    rehearsed = nullptr;
    return kernels;
}

std::string kernels_not_launched(const Target &target) {
    std::string names;
    for (size_t kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (!(launched_by[kernel] & bit_of(target))) names.append(" ").append(NAMES[kernel]);
    return names;
}
