// A libcuda with two devices whose memory is the host's and whose kernels do nothing. It returns an error
// for a call that the real one would refuse: without a context, or unsafe while a stream is captured.
#ifndef LANESORT_MOCK_CUDA_H
#define LANESORT_MOCK_CUDA_H

#include <cuda.h>
#include <stdbool.h>

// The mock is C and its test C++. The two languages' atomics have one layout.
#ifdef __cplusplus
#include <atomic>
#define MOCK_ATOMIC(type) std::atomic<type>
#else
#include <stdatomic.h>
#define MOCK_ATOMIC(type) _Atomic(type)
#endif

enum { MOCK_DEVICES = 2, MOCK_SHARED_SIZE = 232448, MOCK_LARGEST_PITCH = 1000 };

// The library exports one, named `mock`.
typedef struct mock_cuda {
    // Set by the test.
    int driver_version, ptx_version, architecture;
    const char *lacking_function;
    size_t free_memory;
    unsigned largest_cluster;  // that it finds room for
    bool has_pools, is_capturing;
    int stream_device,
        array_device;  // of every stream and pointer that it is asked about; -1: it cannot tell
    bool is_managed;
    CUresult version_result, init_result, load_result, launch_result, allocate_result, pool_result;
    CUresult fill_result, copy_result, wait_result, free_result;

    // Set by the mock.
    MOCK_ATOMIC(int) inits, retained_contexts, pushed_contexts, relaxed_threads, libraries, shared_opt_ins;
    MOCK_ATOMIC(int) cluster_queries, last_cluster_size;
    MOCK_ATOMIC(int) launches, chained_launches, allocations, pins, unpins, streams, waits, copies;
    MOCK_ATOMIC(CUstream) last_stream;
    MOCK_ATOMIC(CUcontext) last_context;

    // For the test to call: makes current a context that is not the primary one, or with -1 none.
    CUcontext (*use_own_context)(int device);
} mock_cuda;

#endif
