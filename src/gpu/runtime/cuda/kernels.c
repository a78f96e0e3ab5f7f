// Binds driver.h to libcuda: loads and launches kernels.
#include <stdio.h>

#include "core/error.h"
#include "gpu/runtime/cuda/device.h"

// The build embeds a fatbin for each kernel, because the driver compiles all of a fatbin's PTX at once.
#define DECLARE_IMAGE(name, params, file) extern const unsigned char kernel_image_##name[];
LANESORT_KERNELS(DECLARE_IMAGE)

#define KERNEL_IMAGE(name, params, file) {"lanesort_kernel_" #name, kernel_image_##name},
static const struct {
    const char *symbol;
    const unsigned char *fatbin;
} IMAGES[KERNEL_COUNT] = {LANESORT_KERNELS(KERNEL_IMAGE)};

// Asking for the function makes the driver load the kernel's code into the current context.
static CUresult load_into_context(CUkernel handle) {
    CUfunction unused = NULL;
    return cuda.cuKernelGetFunction(&unused, handle);
}

static CUresult take_from_library(gpu_device *device, kernel_id id, CUlibrary library) {
    CUkernel handle = NULL;
    int architecture = 0;
    CUresult result = cuda.cuLibraryGetKernel(&handle, library, IMAGES[id].symbol);
    if (result == CUDA_SUCCESS) result = load_into_context(handle);
    if (result == CUDA_SUCCESS)
        result =
            cuda.cuKernelGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, handle, device->handle);
    if (result == CUDA_SUCCESS) {
        result = cuda.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           (int)device->limits.shared_per_block, handle, device->handle);
    }
    if (result != CUDA_SUCCESS) return result;
    // The code's architecture decides, not the device's: older PTX runs on a new card but holds no wait.
    device->kernels[id].has_sm_90_code = architecture >= 90;
    // If this fails, the driver finds no room for clusters of more than eight blocks.
    if (device->kernels[id].has_sm_90_code)
        (void)cuda.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, handle,
                                        device->handle);
    device->kernels[id].handle = handle;
    return CUDA_SUCCESS;
}

// A library remembers that it once failed to load, so every attempt after a failure takes a new one. An older
// one that has served another context stays, since that may still be running its code.
static CUresult load_under_lock(gpu_device *device, kernel_id id) {
    CUkernel known = device->kernels[id].handle;
    if (known && load_into_context(known) == CUDA_SUCCESS) return CUDA_SUCCESS;
    CUlibrary library = NULL;
    CUresult result = cuda.cuLibraryLoadData(&library, IMAGES[id].fatbin, NULL, NULL, 0, NULL, NULL, 0);
    if (result != CUDA_SUCCESS) return result;
    result = take_from_library(device, id, library);
    if (result != CUDA_SUCCESS) (void)cuda.cuLibraryUnload(library);
    return result;
}

static CUresult load(gpu_queue *queue, kernel_id id) {
    gpu_device *device = queue->device;
    if (device->kernels[id].context == queue->context) return CUDA_SUCCESS;
    (void)pthread_mutex_lock(&device->lock);
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = load_under_lock(device, id);
    restore_capture_mode(mode);
    if (result == CUDA_SUCCESS) device->kernels[id].context = queue->context;
    (void)pthread_mutex_unlock(&device->lock);
    return result;
}

// A load may wait for the GPU, so the first call on a device loads all machine code and spares the later ones
// that. PTX takes too long to compile. A kernel that fails here is tried again by the call that needs it.
static void load_all(gpu_queue *queue) {
    gpu_device *device = queue->device;
    if (device->has_loaded_all || atomic_exchange(&device->has_loaded_all, true)) return;
    if (!machine_code_for(device->architecture)) return;
    for (int id = 0; id < KERNEL_COUNT; id++) {
        // The assertion costs much device memory, which only the calls that need it should pay.
        if (id != KERNEL_assert_status && load(queue, (kernel_id)id) != CUDA_SUCCESS) return;
    }
}

lanesort_status driver_load(gpu_queue *queue, kernel_id kernel) {
    const CUresult result = load(queue, kernel);
    if (result == CUDA_SUCCESS) load_all(queue);
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        return fail(
            LANESORT_DRIVER_TOO_OLD,
            "this build of lanesort holds only PTX for this GPU, which needs a driver for CUDA %d.%d; "
            "update the driver, or build lanesort on this machine",
            CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    }
    if (result != CUDA_ERROR_NO_BINARY_FOR_GPU) return cuda_check(result, "load lanesort's kernels");
    return fail(
        LANESORT_UNSUPPORTED_GPU,
        "this build of lanesort holds code for %s, and none for compute capability %d.%d; build it on "
        "this machine, or with LANESORT_CUDA_ARCHITECTURES=all for every card from 7.5 on",
        driver_targets(), queue->device->architecture / 10, queue->device->architecture % 10);
}

static lanesort_status launch_failure(CUresult result, const gpu_launch *launch) {
    char action[192];
    (void)snprintf(action, sizeof action, "launch %s with %u blocks of %u threads and %u shared bytes",
                   IMAGES[launch->kernel].symbol, launch->blocks, launch->threads, launch->shared_size);
    return cuda_check_work(result, action);
}

static CUfunction function_of(const gpu_queue *queue, kernel_id kernel) {
    return (CUfunction)atomic_load(&queue->device->kernels[kernel].handle);
}

static CUlaunchConfig configure(const gpu_queue *queue, const gpu_launch *launch,
                                CUlaunchAttribute attributes[2]) {
    unsigned count = 0;
    if (launch->chained && queue->device->kernels[launch->kernel].has_sm_90_code) {
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                                  .value.programmaticStreamSerializationAllowed = 1};
    }
    if (launch->cluster_size > 1) {
        attributes[count++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                  .value.clusterDim = {launch->cluster_size, 1, 1}};
    }
    return (CUlaunchConfig){.gridDimX = launch->blocks,
                            .gridDimY = 1,
                            .gridDimZ = 1,
                            .blockDimX = launch->threads,
                            .blockDimY = 1,
                            .blockDimZ = 1,
                            .sharedMemBytes = launch->shared_size,
                            .hStream = queue->stream,
                            .attrs = attributes,
                            .numAttrs = count};
}

lanesort_status driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(queue, launch, attributes);
    void *arguments[] = {(void *)params};
    const CUresult result =
        cuda.cuLaunchKernelEx(&config, function_of(queue, launch->kernel), arguments, NULL);
    return result == CUDA_SUCCESS ? LANESORT_OK : launch_failure(result, launch);
}

// A stream may belong to a green context, which has only some of the device's multiprocessors.
uint32_t driver_clusters_at_once(gpu_queue *queue, kernel_id kernel, uint32_t size) {
    enum { COUNT_BITS = 8, MOST = (1 << COUNT_BITS) - 1 };
    if (!queue->device->kernels[kernel].has_sm_90_code) return 0;
    CUcontext context = NULL;
    if (cuda.cuStreamGetCtx(queue->stream, &context) != CUDA_SUCCESS) context = queue->context;
    const uint64_t tag = (uint64_t)(uintptr_t)context << COUNT_BITS, known = queue->device->clusters[size];
    if ((known ^ tag) <= MOST) return (uint32_t)(known ^ tag);

    const gpu_launch launch = {kernel, size, 32, queue->limits.shared_per_block, false, size};
    CUlaunchAttribute attributes[2];
    const CUlaunchConfig config = configure(queue, &launch, attributes);
    int count = 0;
    const CUstreamCaptureMode mode = relax_capture_mode();
    if (cuda.cuOccupancyMaxActiveClusters(&count, function_of(queue, kernel), &config) != CUDA_SUCCESS)
        count = 0;
    restore_capture_mode(mode);
    if (count > MOST) count = MOST;
    queue->device->clusters[size] = tag | (uint64_t)count;
    return (uint32_t)count;
}
