#include "device.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr auto HANG_LIMIT = std::chrono::seconds(15);
constexpr size_t FEWEST_RUNS = 3;
constexpr size_t MOST_RUNS = 25;
constexpr double TIME_PER_MEDIAN = 30e3;  // microseconds

__global__ void stall(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) __nanosleep(500);
}

}  // namespace

void check_cuda(cudaError_t error, const char *action) {
    if (error == cudaSuccess) return;
    std::string message = std::string("cannot ") + action + ": " + cudaGetErrorString(error);
    if (error == cudaErrorNoKernelImageForDevice) message += "; add this GPU to LANESORT_CUDA_ARCHITECTURES";
    if (error != cudaErrorMemoryAllocation) throw std::runtime_error(message);
    cudaGetLastError();
    throw OutOfDeviceMemory(message);
}

cudaStream_t bench_stream() {
    static cudaStream_t stream = nullptr;
    if (!stream) check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return stream;
}

void finish_stream(const char *action) {
    const auto deadline = std::chrono::steady_clock::now() + HANG_LIMIT;
    cudaError_t state = cudaStreamQuery(bench_stream());
    for (; state == cudaErrorNotReady; state = cudaStreamQuery(bench_stream())) {
        if (std::chrono::steady_clock::now() > deadline) {
            std::fprintf(stderr, "lanesort-bench: cannot %s: the GPU has hung\n", action);
            std::fflush(nullptr);
            std::_Exit(EXIT_FAILURE);  // freeing memory would wait for the kernel
        }
    }
    check_cuda(state, action);
}

void stall_stream(double microseconds) {
    constexpr double CYCLES_PER_MICROSECOND = 2000;  // near enough on every card
    stall<<<1, 1, 0, bench_stream()>>>(static_cast<long long>(microseconds * CYCLES_PER_MICROSECOND));
    check_cuda(cudaGetLastError(), "stall the stream");
}

void *Buffer::reserve(size_t size) {
    constexpr size_t GRAIN = size_t{32} << 20;
    if (memory_ && size <= size_) return memory_;
    release();
    const size_t rounded = (size / GRAIN + 1) * GRAIN;
    void *memory = nullptr;
    check_cuda(cudaMalloc(&memory, rounded), "allocate device memory");
    memory_ = memory;
    size_ = rounded;
    return memory_;
}

void Buffer::release() {
    if (memory_) cudaFree(memory_);
    memory_ = nullptr;
    size_ = 0;
}

double Event::microseconds_since(const Event &start) const {
    float milliseconds = 0;
    finish_stream("run the timed work");
    check_cuda(cudaEventElapsedTime(&milliseconds, start.event_, event_), "read an event");
    return 1e3 * milliseconds;
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double time_work(const std::function<void()> &prepare, const std::function<void()> &work, int repeats) {
    Event start;
    Event stop;
    std::vector<double> times;
    double total = 0;
    const auto enough = [&] {
        if (repeats) return times.size() >= static_cast<size_t>(repeats);
        return times.size() >= MOST_RUNS || (times.size() >= FEWEST_RUNS && total >= TIME_PER_MEDIAN);
    };
    while (!enough()) {
        prepare();
        finish_stream("prepare a run");  // every run starts on an idle GPU, so its first launch counts
        start.record();
        work();
        stop.record();
        times.push_back(stop.microseconds_since(start));
        total += times.back();
    }
    return median(times);
}
