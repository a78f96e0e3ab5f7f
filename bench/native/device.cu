#include "device.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace {

constexpr size_t SAMPLES = 7;
constexpr long long IDLE_CYCLES = 2'000'000;  // about a millisecond

std::vector<cudaEvent_t> events;  // created as needed, and then kept
size_t marks;

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    cudaGetLastError();
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

__global__ void idle() {
    const long long start = clock64();
    while (clock64() - start < IDLE_CYCLES) continue;
}

__global__ void find_difference(const uint8_t *left, const uint8_t *right, size_t size,
                                unsigned long long *first) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += size_t{gridDim.x} * blockDim.x) {
        if (left[i] == right[i]) continue;
        atomicMin(first, i);
        return;
    }
}

}  // namespace

Memory allocate(size_t size, bool on_device) {
    if (!on_device) return {operator new(size), [](void *memory) { operator delete(memory); }};
    void *memory = nullptr;
    check(cudaMalloc(&memory, std::max<size_t>(size, 1)));
    return {memory, cudaFree};
}

void copy(void *target, const void *source, size_t size) {
    check(cudaMemcpy(target, source, size, cudaMemcpyDefault));
}

void spoil(void *memory, size_t size) { check(cudaMemset(memory, 0xa5, size)); }

size_t first_difference(const void *left, const void *right, size_t size) {
    static const Memory result = allocate(sizeof size, true);
    copy(result.get(), &size, sizeof size);
    find_difference<<<2048, 256>>>(static_cast<const uint8_t *>(left), static_cast<const uint8_t *>(right),
                                   size, static_cast<unsigned long long *>(result.get()));
    check(cudaGetLastError());
    copy(&size, result.get(), sizeof size);
    return size;
}

bool device_is_sound() { return cudaDeviceSynchronize() == cudaSuccess; }

void mark() {
    if (marks == events.size()) check(cudaEventCreate(&events.emplace_back()));
    check(cudaEventRecord(events[marks++]));
}

std::vector<double> time_marks(const Work &work, bool queued) {
    std::vector<std::vector<float>> samples;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        marks = 0;
        if (queued) idle<<<1, 1>>>();
        work();
        mark();
        check(cudaDeviceSynchronize());
        samples.resize(marks - 1);
        for (size_t i = 0; i + 1 < marks; i++)
            check(cudaEventElapsedTime(&samples[i].emplace_back(), events[i], events[i + 1]));
    }
    std::vector<double> medians;
    for (std::vector<float> &milliseconds : samples) {
        std::sort(milliseconds.begin(), milliseconds.end());
        medians.push_back(1e3 * milliseconds[milliseconds.size() / 2]);
    }
    return medians;
}
