// What the binding keeps for each device that it has used, for as long as the process lives.
#ifndef LANESORT_GPU_RUNTIME_CUDA_DEVICE_H
#define LANESORT_GPU_RUNTIME_CUDA_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/runtime/cuda/api.h"
#include "gpu/runtime/driver.h"

// Written under the device's lock, and read without it.
typedef struct loaded_kernel {
    _Atomic(CUkernel) handle;    // serves every context
    _Atomic(CUcontext) context;  // the latest in which its code was loaded
    atomic_bool has_sm_90_code;  // or later: it has clusters, and waits for the previous kernel itself
} loaded_kernel;

typedef struct gpu_device {
    CUdevice handle;
    int architecture;  // 10 * major + minor
    gpu_limits limits;
    size_t largest_pitch;
    CUmemoryPool pool;  // NULL where the device has no stream-ordered allocator

    pthread_mutex_t lock;
    _Atomic(CUcontext) primary;  // NULL until a call needs it, since a context takes much memory
    atomic_bool has_loaded_all;
    loaded_kernel kernels[KERNEL_COUNT];
    // A cache for each size of cluster: the context that asked last, and in the low bits how many such
    // clusters run at once there.
    _Atomic(uint64_t) clusters[LARGEST_CLUSTER + 1];
} gpu_device;

// The first call for a device sets it up. If that fails, the next call tries again.
lanesort_status find_device(int32_t gpu, gpu_device **device_out);

lanesort_status find_primary_context(gpu_device *device, CUcontext *context_out);

// The number in the name of the build's machine code for this architecture, or 0 if it has none.
int machine_code_for(int architecture);

#endif
