// The benchmark's hold on the GPU: one stream, reusable buffers, and timing.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <vector>

// Costs one workload. Every other exception ends the program.
struct OutOfDeviceMemory : std::runtime_error {
    using std::runtime_error::runtime_error;
};

void check_cuda(cudaError_t error, const char *action);

cudaStream_t bench_stream();

// Waits for the stream, but ends the process after many seconds, so that a hung kernel frees the GPU.
void finish_stream(const char *action);

// Keeps the stream busy, so that work enqueued meanwhile runs with no gaps from the host.
void stall_stream(double microseconds);

// Device memory that only grows, so that a suite allocates a few times. Growing loses the content.
class Buffer {
public:
    Buffer() = default;
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer() { release(); }

    void *reserve(size_t size);
    void release();

private:
    void *memory_ = nullptr;
    size_t size_ = 0;
};

class Event {
public:
    Event() { check_cuda(cudaEventCreate(&event_), "create an event"); }
    Event(const Event &) = delete;
    Event &operator=(const Event &) = delete;
    ~Event() { cudaEventDestroy(event_); }

    void record() { check_cuda(cudaEventRecord(event_, bench_stream()), "record an event"); }
    double microseconds_since(const Event &start) const;  // waits for this event

private:
    cudaEvent_t event_ = nullptr;
};

double median(std::vector<double> values);

// The median time of `work` in microseconds, after the caller's warm-up. `prepare` precedes each run and is
// not timed. With `repeats` 0, slow work gets fewer runs.
double time_work(const std::function<void()> &prepare, const std::function<void()> &work, int repeats);
