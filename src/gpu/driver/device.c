#include "gpu/driver/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/error.h"

enum {
    MOST_DEVICES = 256,
    FIRST_CHAINING_ARCHITECTURE = 90,
    // Mapping memory costs far more than a small sort, so the pool keeps this much across synchronisations.
    POOL_RESERVE = 256 << 20,
};

// The build embeds one fatbin for each file of kernels.
#define DECLARE_IMAGE(name, params, file) extern const unsigned char kernel_image_##file[];
LANESORT_KERNELS(DECLARE_IMAGE)  // NOLINT(readability-redundant-declaration)

#define KERNEL_SOURCE(name, params, file) {"lanesort_kernel_" #name, kernel_image_##file},
static const struct {
    const char *symbol;
    const unsigned char *image;
} SOURCES[KERNEL_COUNT] = {LANESORT_KERNELS(KERNEL_SOURCE)};

// A device is published once it is complete, so calls read it without the lock.
static pthread_mutex_t set_up_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(gpu_device *) devices[MOST_DEVICES];
static CUlibrary libraries[KERNEL_COUNT];  // all devices share them; indexed by a file's first kernel

const char *kernel_symbol(kernel_id kernel) { return SOURCES[kernel].symbol; }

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

lanesort_status driver_count(int32_t *count_out) {
    RETURN_IF_FAILED(cuda_start());
    *count_out = cuda.device_count;
    return LANESORT_OK;
}

lanesort_status driver_describe(int32_t gpu, lanesort_gpu_info *info_out) {
    CUdevice handle = 0;
    RETURN_IF_FAILED(find_handle(gpu, &handle));
    size_t memory_size = 0;
    CUresult result = cuda.cuDeviceGetName(info_out->name, sizeof info_out->name, handle);
    if (result == CUDA_SUCCESS) result = cuda.cuDeviceTotalMem(&memory_size, handle);
    info_out->memory_size = memory_size;
    info_out->compute_major = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
    info_out->compute_minor = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
    info_out->multiprocessors = attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
    info_out->driver_version = cuda.driver_version;
    return cuda_check(result, "describe the GPU");
}

static lanesort_status read_limits(gpu_device *device) {
    const CUdevice handle = device->handle;
    CUresult result = CUDA_SUCCESS;
    gpu_limits *limits = &device->limits;
    limits->multiprocessors = (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
    limits->shared_per_block =
        (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
    limits->shared_per_multiprocessor =
        (uint32_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &result);
    device->largest_pitch = (size_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_PITCH, &result);
    return cuda_check(result, "read the GPU's limits");
}

static CUresult find_library(size_t kernel, CUlibrary *library_out) {
    size_t first = 0;
    while (SOURCES[first].image != SOURCES[kernel].image) first++;
    CUresult result = CUDA_SUCCESS;
    *library_out = libraries[first];
    if (!*library_out) {
        result = cuda.cuLibraryLoadData(library_out, SOURCES[first].image, NULL, NULL, 0, NULL, NULL, 0);
        if (result == CUDA_SUCCESS) libraries[first] = *library_out;
    }
    return result;
}

static CUresult load_kernel(gpu_device *device, size_t index) {
    loaded_kernel *kernel = &device->kernels[index];
    CUlibrary library = NULL;
    CUfunction function = NULL;
    int architecture = 0;
    int static_shared = 0;

    CUresult result = find_library(index, &library);
    if (result == CUDA_SUCCESS)
        result = cuda.cuLibraryGetKernel(&kernel->handle, library, SOURCES[index].symbol);
    // Asking for the function makes the driver load it now. Left to the first launch, a load could fail
    // in the middle of a sort, or wait for the GPU.
    if (result == CUDA_SUCCESS) result = cuda.cuKernelGetFunction(&function, kernel->handle);
    if (result == CUDA_SUCCESS) {
        result = cuda.cuKernelGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel->handle,
                                           device->handle);
    }
    if (result == CUDA_SUCCESS) {
        result = cuda.cuKernelGetAttribute(&static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                           kernel->handle, device->handle);
    }
    if (result != CUDA_SUCCESS) return result;

    // The code's architecture decides, not the device's: older PTX runs on a new card but holds no wait.
    kernel->can_chain = architecture >= FIRST_CHAINING_ARCHITECTURE;
    return cuda.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     (int)device->limits.shared_per_block - static_shared, kernel->handle,
                                     device->handle);
}

static lanesort_status unsupported_device(CUdevice handle) {
    CUresult result = CUDA_SUCCESS;
    const int major = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
    const int minor = attribute(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
    return fail(
        LANESORT_UNSUPPORTED_GPU,
        "this build of lanesort holds no code for compute capability %d.%d; it supports 7.5 and later, "
        "as far as LANESORT_CUDA_ARCHITECTURES covers them",
        major, minor);
}

static lanesort_status load_kernels(gpu_device *device) {
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        const CUresult result = load_kernel(device, i);
        if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) return unsupported_device(device->handle);
        RETURN_IF_FAILED(cuda_check(result, "load lanesort's kernels"));
    }
    return LANESORT_OK;
}

// A pool of our own, since the default pool's settings belong to the application.
static lanesort_status create_pool(gpu_device *device) {
    CUresult result = CUDA_SUCCESS;
    if (!attribute(device->handle, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &result)) {
        return cuda_check(result, "read the GPU's limits");
    }
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->handle}};
    RETURN_IF_FAILED(cuda_check(cuda.cuMemPoolCreate(&device->pool, &properties), "create a memory pool"));
    cuuint64_t reserve = POOL_RESERVE;
    // Only speed depends on this.
    (void)cuda.cuMemPoolSetAttribute(device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &reserve);
    return LANESORT_OK;
}

static lanesort_status fill_context(gpu_device *device) {
    RETURN_IF_FAILED(cuda_check(cuda.cuCtxPushCurrent(device->context), "enter the GPU's context"));
    lanesort_status status = load_kernels(device);
    if (status == LANESORT_OK) status = create_pool(device);
    CUcontext popped = NULL;
    (void)cuda.cuCtxPopCurrent(&popped);
    return status;
}

static lanesort_status set_up(gpu_device *device) {
    RETURN_IF_FAILED(read_limits(device));
    RETURN_IF_FAILED(cuda_check(cuda.cuDevicePrimaryCtxRetain(&device->context, device->handle),
                                "create a context on the GPU"));
    const lanesort_status status = fill_context(device);
    if (status != LANESORT_OK) (void)cuda.cuDevicePrimaryCtxRelease(device->handle);
    return status;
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
