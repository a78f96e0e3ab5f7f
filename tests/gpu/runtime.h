// These tests reach the GPU as a user's program does, through the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <memory>
#include <thread>

#include "support/test.h"

inline doctest::String toString(cudaError_t error) { return cudaGetErrorString(error); }

#define CUDA(call) REQUIRE((call) == cudaSuccess)

using CudaMemory = std::unique_ptr<unsigned char, cudaError_t (*)(void *)>;

inline CudaMemory device_memory(size_t size) {
    void *start = nullptr;
    CUDA(cudaMalloc(&start, std::max<size_t>(size, 1)));
    return {static_cast<unsigned char *>(start), cudaFree};
}

inline CudaMemory pinned_memory(size_t size) {
    void *start = nullptr;
    CUDA(cudaMallocHost(&start, size));
    return {static_cast<unsigned char *>(start), cudaFreeHost};
}

using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

// It does not wait for the default stream, so work that strays there is not put in order by luck.
inline Stream side_stream() {
    cudaStream_t stream = nullptr;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return {stream, cudaStreamDestroy};
}

// What `call` enqueues on `stream`. The global mode of capture is the strictest: a wait, or an allocation
// outside the stream, spoils it.
class Graph {
public:
    template <class Call>
    Graph(cudaStream_t stream, Call call) : stream_(stream) {
        CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        const lanesort_status status = call();
        CUDA(cudaStreamEndCapture(stream, &graph_));
        REQUIRE(status == LANESORT_OK);
        CUDA(cudaGraphInstantiate(&instance_, graph_, 0));
    }
    Graph(const Graph &) = delete;
    Graph &operator=(const Graph &) = delete;
    ~Graph() {
        cudaGraphExecDestroy(instance_);
        cudaGraphDestroy(graph_);
    }

    void replay() const { CUDA(cudaGraphLaunch(instance_, stream_)); }

private:
    cudaStream_t stream_;
    cudaGraph_t graph_ = nullptr;
    cudaGraphExec_t instance_ = nullptr;
};

inline void copy_and_wait(void *target, const void *source, size_t size, cudaStream_t stream) {
    CUDA(cudaMemcpyAsync(target, source, size, cudaMemcpyDefault, stream));
    CUDA(cudaStreamSynchronize(stream));
}

// Calls body(begin, end) on pieces of [0, count) from many threads, and passes on a failed REQUIRE.
template <class Body>
void in_parallel(uint64_t count, uint64_t piece, Body body) {
    const uint64_t threads = std::min<uint64_t>(std::thread::hardware_concurrency(), count / piece + 1);
    std::vector<std::future<void>> workers;
    for (uint64_t thread = 0; thread < threads; thread++)
        workers.push_back(std::async(std::launch::async, [=] {
            for (uint64_t begin = thread * piece; begin < count; begin += threads * piece)
                body(begin, std::min(count, begin + piece));
        }));
    for (std::future<void> &worker : workers) worker.get();
}
