// libcuda, opened at run time so that the library loads on machines without it.
#ifndef LANESORT_GPU_RUNTIME_CUDA_API_H
#define LANESORT_GPU_RUNTIME_CUDA_API_H

#include <cudaTypedefs.h>

#include "lanesort.h"

// X(function, version). Signatures change between releases, so each function is resolved at the version of
// the typedef through which it is called.
#define CUDA_FUNCTIONS(X)                       \
    X(cuGetErrorName, 6000)                     \
    X(cuGetErrorString, 6000)                   \
    X(cuInit, 2000)                             \
    X(cuDeviceGetCount, 2000)                   \
    X(cuDeviceGet, 2000)                        \
    X(cuDeviceGetName, 2000)                    \
    X(cuDeviceGetAttribute, 2000)               \
    X(cuDeviceTotalMem, 3020)                   \
    X(cuDevicePrimaryCtxRetain, 7000)           \
    X(cuCtxGetCurrent, 4000)                    \
    X(cuCtxGetDevice, 2000)                     \
    X(cuCtxPushCurrent, 4000)                   \
    X(cuCtxPopCurrent, 4000)                    \
    X(cuThreadExchangeStreamCaptureMode, 10010) \
    X(cuLibraryLoadData, 12000)                 \
    X(cuLibraryUnload, 12000)                   \
    X(cuLibraryGetKernel, 12000)                \
    X(cuKernelGetFunction, 12000)               \
    X(cuKernelGetAttribute, 12000)              \
    X(cuKernelSetAttribute, 12000)              \
    X(cuOccupancyMaxActiveClusters, 11070)      \
    X(cuLaunchKernelEx, 11060)                  \
    X(cuMemPoolCreate, 11020)                   \
    X(cuMemPoolSetAttribute, 11020)             \
    X(cuMemPoolGetAttribute, 11020)             \
    X(cuMemPoolTrimTo, 11020)                   \
    X(cuMemAllocFromPoolAsync, 11020)           \
    X(cuMemFreeAsync, 11020)                    \
    X(cuMemAlloc, 3020)                         \
    X(cuMemFree, 3020)                          \
    X(cuPointerGetAttributes, 7000)             \
    X(cuMemGetInfo, 3020)                       \
    X(cuMemHostRegister, 6050)                  \
    X(cuMemHostUnregister, 4000)                \
    X(cuMemsetD8Async, 3020)                    \
    X(cuMemcpyHtoDAsync, 3020)                  \
    X(cuMemcpyDtoHAsync, 3020)                  \
    X(cuMemcpy2DAsync, 3020)                    \
    X(cuStreamCreate, 2000)                     \
    X(cuStreamGetCtx, 9020)                     \
    X(cuStreamDestroy, 4000)                    \
    X(cuStreamSynchronize, 2000)

// cuda.h renames some of these with macros, here and at each call alike.
#define CUDA_FUNCTION_FIELD(name, version) PFN_##name##_v##version name;
typedef struct cuda_api {
    CUDA_FUNCTIONS(CUDA_FUNCTION_FIELD)
    int driver_version;
    int device_count;
} cuda_api;
#undef CUDA_FUNCTION_FIELD

// Valid, and never written again, once cuda_start has succeeded.
extern cuda_api cuda;

// Opens and initialises the driver on its first call. Every later call has the same outcome.
lanesort_status cuda_start(void);

// The status for `result`, with a message that begins "cannot `action`".
lanesort_status cuda_failure(CUresult result, const char *action);

static inline lanesort_status cuda_check(CUresult result, const char *action) {
    return result == CUDA_SUCCESS ? LANESORT_OK : cuda_failure(result, action);
}

// For work on a stream. Earlier work may have written outputs, and every status but LANESORT_GPU_FAILURE
// promises that nothing has changed.
static inline lanesort_status cuda_check_work(CUresult result, const char *action) {
    return cuda_check(result, action) == LANESORT_OK ? LANESORT_OK : LANESORT_GPU_FAILURE;
}

// While any thread captures a stream, the driver by default forbids calls that a graph would not replay,
// even on other streams, and spoils the capture. Loading code and growing a pool need no replay.
static inline CUstreamCaptureMode relax_capture_mode(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    (void)cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

static inline void restore_capture_mode(CUstreamCaptureMode mode) {
    (void)cuda.cuThreadExchangeStreamCaptureMode(&mode);
}

#endif
