// Binds driver.h to libcuda: finds, describes and sets up devices.
#include "gpu/runtime/cuda/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

enum {
    MOST_DEVICES = 256,
    // Mapping memory costs far more than a small sort, so the pool keeps this much across synchronisations.
    POOL_RESERVE = 256 << 20,
};

// A device is published once it is complete, so calls read it without the lock.
static pthread_mutex_t set_up_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(gpu_device *) devices[MOST_DEVICES];

const char *driver_targets(void) { return LANESORT_TARGETS; }

// The highest number in [least, most] that follows `prefix` in a target's name, or 0.
static int newest_target(const char *prefix, int least, int most) {
    long newest = 0;
    for (const char *name = strstr(driver_targets(), prefix); name; name = strstr(name + 1, prefix)) {
        const long number = strtol(name + strlen(prefix), NULL, 10);
        if (number >= least && number <= most && number > newest) newest = number;
    }
    return (int)newest;
}

// Machine code also runs on the later cards of its major version.
int machine_code_for(int architecture) { return newest_target("sm_", architecture / 10 * 10, architecture); }

// The driver prefers machine code, and otherwise compiles the newest PTX that is not newer than the card.
static int code_for(int architecture) {
    const int machine_code = machine_code_for(architecture);
    return machine_code ? machine_code : newest_target("compute_", 0, architecture);
}

static lanesort_status find_handle(int32_t gpu, CUdevice *handle_out) {
    RETURN_IF_FAILED(cuda_start());
    if (gpu >= cuda.device_count || gpu >= MOST_DEVICES) {
        return fail(LANESORT_NO_GPU, "gpu is %d, but the device count is %d", gpu, cuda.device_count);
    }
    return cuda_check(cuda.cuDeviceGet(handle_out, gpu), "find the GPU");
}

// Keeps the first error in `result`, so that a run of queries needs one check.
static int attribute(CUdevice handle, CUdevice_attribute which, CUresult *result) {
    int value = 0;
    if (*result == CUDA_SUCCESS) *result = cuda.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

static int read_architecture(CUdevice handle, CUresult *result) {
    const int major = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, result);
    return 10 * major + attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, result);
}

static gpu_limits read_limits(CUdevice handle, CUresult *result) {
    gpu_limits limits;
    limits.architecture = (uint32_t)read_architecture(handle, result);
    limits.multiprocessors = (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, result);
    limits.shared_per_block =
        (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, result);
    limits.shared_per_multiprocessor =
        (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, result);
    limits.threads_per_multiprocessor =
        (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, result);
    limits.code_architecture = (uint32_t)code_for((int)limits.architecture);
    return limits;
}

lanesort_status driver_count(int32_t *count_out) {
    RETURN_IF_FAILED(cuda_start());
    *count_out = cuda.device_count;
    return LANESORT_OK;
}

static void name_target(char *name, size_t size, int architecture) {
    const uint16_t code = (uint16_t)code_for(architecture);  // five digits, which the name has room for
    name[0] = 0;
    if (code) (void)snprintf(name, size, machine_code_for(architecture) ? "sm_%d" : "compute_%d", code);
}

lanesort_status driver_describe(int32_t gpu, lanesort_gpu_info *info_out, gpu_limits *limits_out) {
    CUdevice handle = 0;
    RETURN_IF_FAILED(find_handle(gpu, &handle));
    size_t memory_size = 0;
    CUresult result = cuda.cuDeviceGetName(info_out->name, sizeof info_out->name, handle);
    if (result == CUDA_SUCCESS) result = cuda.cuDeviceTotalMem(&memory_size, handle);
    const int architecture = read_architecture(handle, &result);
    *limits_out = read_limits(handle, &result);
    info_out->memory_size = memory_size;
    info_out->compute_major = architecture / 10;
    info_out->compute_minor = architecture % 10;
    info_out->multiprocessors = (int32_t)limits_out->multiprocessors;
    info_out->driver_version = cuda.driver_version;
    name_target(info_out->target, sizeof info_out->target, architecture);
    return cuda_check(result, "describe the GPU");
}

// A pool of our own, since the default pool's settings belong to the application.
static lanesort_status create_pool(gpu_device *device) {
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->handle}};
    RETURN_IF_FAILED(cuda_check(cuda.cuMemPoolCreate(&device->pool, &properties), "create a memory pool"));
    cuuint64_t reserve = POOL_RESERVE;
    // Only speed depends on this.
    (void)cuda.cuMemPoolSetAttribute(device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &reserve);
    return LANESORT_OK;
}

static lanesort_status set_up(gpu_device *device) {
    CUresult result = CUDA_SUCCESS;
    device->architecture = read_architecture(device->handle, &result);
    device->limits = read_limits(device->handle, &result);
    device->largest_pitch = (size_t)attribute(device->handle, CU_DEVICE_ATTRIBUTE_MAX_PITCH, &result);
    const bool has_pools = attribute(device->handle, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &result);
    RETURN_IF_FAILED(cuda_check(result, "read the GPU's limits"));
    return has_pools ? create_pool(device) : LANESORT_OK;
}

// The caller holds the lock.
static lanesort_status publish(int32_t gpu, CUdevice handle) {
    if (atomic_load(&devices[gpu])) return LANESORT_OK;
    gpu_device *device = calloc(1, sizeof *device);
    if (!device) return fail(LANESORT_OUT_OF_MEMORY, "no host memory for the state of gpu %d", gpu);
    device->handle = handle;

    const CUstreamCaptureMode mode = relax_capture_mode();
    const lanesort_status status = set_up(device);
    restore_capture_mode(mode);
    if (status == LANESORT_OK) {
        (void)pthread_mutex_init(&device->lock, NULL);
        atomic_store(&devices[gpu], device);
    } else {
        free(device);
    }
    return status;
}

lanesort_status find_device(int32_t gpu, gpu_device **device_out) {
    if (gpu >= MOST_DEVICES || !atomic_load(&devices[gpu])) {
        CUdevice handle = 0;
        RETURN_IF_FAILED(find_handle(gpu, &handle));
        (void)pthread_mutex_lock(&set_up_lock);
        const lanesort_status status = publish(gpu, handle);
        (void)pthread_mutex_unlock(&set_up_lock);
        if (status != LANESORT_OK) return status;
    }
    *device_out = atomic_load(&devices[gpu]);
    return LANESORT_OK;
}

// The caller holds the device's lock.
static CUresult retain_primary_context(gpu_device *device) {
    if (device->primary) return CUDA_SUCCESS;
    CUcontext context = NULL;
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = cuda.cuDevicePrimaryCtxRetain(&context, device->handle);
    restore_capture_mode(mode);
    if (result == CUDA_SUCCESS) device->primary = context;
    return result;
}

lanesort_status find_primary_context(gpu_device *device, CUcontext *context_out) {
    if (!device->primary) {
        (void)pthread_mutex_lock(&device->lock);
        const CUresult result = retain_primary_context(device);
        (void)pthread_mutex_unlock(&device->lock);
        RETURN_IF_FAILED(cuda_check(result, "create a context on the GPU"));
    }
    *context_out = device->primary;
    return LANESORT_OK;
}
