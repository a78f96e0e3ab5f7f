// What the binding keeps for each device that it has used, for as long as the process lives.
#ifndef LANESORT_GPU_DRIVER_DEVICE_H
#define LANESORT_GPU_DRIVER_DEVICE_H

#include "gpu/driver.h"
#include "gpu/driver/api.h"

typedef struct loaded_kernel {
    CUkernel handle;
    bool can_chain;  // its code waits for the previous kernel itself, so it may start early
} loaded_kernel;

typedef struct gpu_device {
    CUdevice handle;
    CUcontext context;  // the primary context, which the CUDA runtime uses too
    CUmemoryPool pool;  // NULL where the device has no stream-ordered allocator
    gpu_limits limits;
    size_t largest_pitch;
    loaded_kernel kernels[KERNEL_COUNT];
} gpu_device;

// The first call for a device sets it up. If that fails, the next call tries again.
lanesort_status find_device(int32_t gpu, gpu_device **device_out);

const char *kernel_symbol(kernel_id kernel);

#endif
