#include "mock_cuda.h"

#include <cudaTypedefs.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter, performance-no-int-to-ptr)
#pragma GCC diagnostic ignored "-Wunused-parameter"

// The primary contexts, then one more for each device.
static char contexts[2 * MOCK_DEVICES];
enum { CONTEXT_STACK = 4 };
static _Thread_local CUcontext current, below_current[CONTEXT_STACK];
static _Thread_local int context_depth;
static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUcontext use_own_context(int device) {
    return current = device < 0 ? NULL : (CUcontext)&contexts[MOCK_DEVICES + device];
}

mock_cuda mock = {.driver_version = CUDA_VERSION,
                  .ptx_version = 90,
                  .architecture = 70,
                  .free_memory = (size_t)1 << 30,
                  .has_pools = true,
                  .stream_device = -1,
                  .array_device = -1,
                  .use_own_context = use_own_context};

static int current_device(void) { return (int)((char *)current - contexts) % MOCK_DEVICES; }

static CUresult needs_context(void) { return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

static CUresult unsafe_in_capture(void) {
    const bool forbidden = mock.is_capturing && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return forbidden ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

static CUresult error_text(CUresult error, const char **text) {
    *text = "mock error";
    return CUDA_SUCCESS;
}

static CUresult init(unsigned flags) {
    mock.inits++;
    return mock.init_result;
}

static CUresult device_count(int *count) {
    *count = MOCK_DEVICES;
    return CUDA_SUCCESS;
}

static CUresult get_device(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

static CUresult device_name(char *name, int size, CUdevice device) {
    memcpy(name, "Mock GPU", sizeof "Mock GPU");
    return CUDA_SUCCESS;
}

static CUresult device_attribute(int *value, CUdevice_attribute which, CUdevice device) {
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = mock.architecture / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = mock.architecture % 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 100 + device,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = MOCK_SHARED_SIZE,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = MOCK_SHARED_SIZE + 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
        [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = MOCK_LARGEST_PITCH,
        [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = mock.has_pools,
    };
    *value = values[which];
    return CUDA_SUCCESS;
}

static CUresult total_memory(size_t *size, CUdevice device) {
    *size = (size_t)80 << 30;
    return CUDA_SUCCESS;
}

static CUresult retain_context(CUcontext *context, CUdevice device) {
    *context = (CUcontext)&contexts[device];
    mock.retained_contexts++;
    return unsafe_in_capture();
}

static CUresult get_context(CUcontext *context) {
    *context = current;
    return CUDA_SUCCESS;
}

static CUresult context_device(CUdevice *device) {
    if (current) *device = current_device();
    return needs_context();
}

static CUresult push_context(CUcontext context) {
    if (context_depth == CONTEXT_STACK) abort();
    below_current[context_depth++] = current;
    current = context;
    mock.pushed_contexts++;
    return needs_context();
}

static CUresult pop_context(CUcontext *context) {
    if (context_depth == 0) abort();
    *context = current;
    current = below_current[--context_depth];
    mock.pushed_contexts--;
    return CUDA_SUCCESS;
}

static CUresult exchange_capture_mode(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    mock.relaxed_threads +=
        (capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) - (previous == CU_STREAM_CAPTURE_MODE_RELAXED);
    return CUDA_SUCCESS;
}

static CUresult load_library(CUlibrary *library, const void *code, CUjit_option *jit_options,
                             void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values,
                             unsigned count) {
    const uint32_t fatbin_magic = 0xba55ed50;
    if ((uintptr_t)code % 8 || memcmp(code, &fatbin_magic, sizeof fatbin_magic) != 0)
        return CUDA_ERROR_INVALID_IMAGE;
    CUresult *failure = calloc(1, sizeof *failure);
    *library = (CUlibrary)(void *)failure;
    mock.libraries++;
    return unsafe_in_capture();
}

static CUresult unload_library(CUlibrary library) {
    free(library);
    mock.libraries--;
    return CUDA_SUCCESS;
}

static CUresult get_kernel(CUkernel *kernel, CUlibrary library, const char *name) {
    *kernel = (CUkernel)library;
    return library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

// Like the real one, a library that has failed to load keeps failing.
static CUresult get_function(CUfunction *function, CUkernel kernel) {
    CUresult *failure = (CUresult *)(void *)kernel;
    *function = (CUfunction)kernel;
    if (mock.load_result) *failure = mock.load_result;
    return *failure ? *failure : needs_context();
}

static CUresult get_kernel_attribute(int *value, CUfunction_attribute which, CUkernel kernel,
                                     CUdevice device) {
    *value = which == CU_FUNC_ATTRIBUTE_PTX_VERSION ? mock.ptx_version : 0;
    return CUDA_SUCCESS;
}

static CUresult set_kernel_attribute(CUfunction_attribute which, int value, CUkernel kernel,
                                     CUdevice device) {
    mock.shared_opt_ins +=
        which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value == MOCK_SHARED_SIZE;
    return CUDA_SUCCESS;
}

static CUlaunchAttributeValue launch_attribute(const CUlaunchConfig *config, CUlaunchAttributeID id) {
    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id == id) return config->attrs[i].value;
    }
    return (CUlaunchAttributeValue){0};
}

static CUresult count_clusters(int *count, CUfunction function, const CUlaunchConfig *config) {
    const unsigned size = launch_attribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim.x;
    mock.cluster_queries++;
    if (!size || size > mock.largest_cluster) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    *count = (int)(100 / size);
    return unsafe_in_capture();
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    const unsigned threads = config->blockDimX * config->blockDimY * config->blockDimZ;
    if (!function || !arguments[0] || !config->gridDimX || !config->gridDimY || !config->gridDimZ ||
        !threads || threads > 1024 || config->sharedMemBytes > MOCK_SHARED_SIZE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    mock.launches++;
    mock.chained_launches += launch_attribute(config, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
                                 .programmaticStreamSerializationAllowed;
    mock.last_cluster_size =
        (int)launch_attribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim.x;
    mock.last_stream = config->hStream;
    mock.last_context = current;
    return mock.launch_result;
}

static CUresult create_pool(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    *pool = (CUmemoryPool)&contexts[properties->location.id];
    return mock.has_pools ? unsafe_in_capture() : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult set_pool_attribute(CUmemoryPool pool, CUmemPool_attribute which, void *value) {
    return CUDA_SUCCESS;
}

static CUresult get_pool_attribute(CUmemoryPool pool, CUmemPool_attribute which, void *value) {
    *(cuuint64_t *)value = 0;
    return CUDA_SUCCESS;
}

static CUresult trim_pool(CUmemoryPool pool, size_t kept) { return CUDA_SUCCESS; }

static CUresult allocate(CUdeviceptr *address, size_t size) {
    if (mock.allocate_result) return mock.allocate_result;
    if (unsafe_in_capture()) return unsafe_in_capture();
    *address = (uintptr_t)calloc(size, 1);
    mock.allocations++;
    return needs_context();
}

static CUresult release(CUdeviceptr address) {
    free((void *)(uintptr_t)address);
    mock.allocations--;
    return mock.free_result ? mock.free_result : unsafe_in_capture();
}

static CUresult allocate_async(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream) {
    if (mock.pool_result) return mock.pool_result;
    return (char *)pool == &contexts[current_device()] ? allocate(address, size) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult release_async(CUdeviceptr address, CUstream stream) {
    return mock.has_pools ? release(address) : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult memory_info(size_t *available, size_t *total) {
    *available = *total = mock.free_memory;
    return needs_context();
}

static CUresult pin(void *memory, size_t size, unsigned flags) {
    if (unsafe_in_capture()) return unsafe_in_capture();
    mock.pins++;
    return needs_context();
}

static CUresult unpin(void *memory) {
    if (unsafe_in_capture()) return unsafe_in_capture();
    mock.unpins++;
    return needs_context();
}

static CUresult create_stream(CUstream *stream, unsigned flags) {
    *stream = malloc(1);
    mock.streams++;
    return flags == CU_STREAM_NON_BLOCKING ? needs_context() : CUDA_ERROR_INVALID_VALUE;
}

static CUresult stream_context(CUstream stream, CUcontext *context) {
    if (mock.stream_device < 0) return CUDA_ERROR_INVALID_HANDLE;
    *context = (CUcontext)&contexts[mock.stream_device];
    return CUDA_SUCCESS;
}

static CUresult pointer_attributes(unsigned count, CUpointer_attribute *names, void **values,
                                   CUdeviceptr address) {
    for (unsigned i = 0; i < count && mock.array_device >= 0; i++) {
        if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *(unsigned *)values[i] = CU_MEMORYTYPE_DEVICE;
        if (names[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED) *(unsigned *)values[i] = mock.is_managed;
        if (names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *(int *)values[i] = mock.array_device;
    }
    return CUDA_SUCCESS;
}

static CUresult destroy_stream(CUstream stream) {
    free(stream);
    mock.streams--;
    return needs_context();
}

static CUresult fill(CUdeviceptr address, unsigned char value, size_t size, CUstream stream) {
    memset((void *)(uintptr_t)address, value, size);
    return mock.fill_result ? mock.fill_result : needs_context();
}

static CUresult upload(CUdeviceptr target, const void *source, size_t size, CUstream stream) {
    memcpy((void *)(uintptr_t)target, source, size);
    mock.copies++;
    return mock.copy_result ? mock.copy_result : needs_context();
}

static CUresult download(void *target, CUdeviceptr source, size_t size, CUstream stream) {
    return upload((uintptr_t)target, (const void *)(uintptr_t)source, size, stream);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream) {
    if (copy->srcPitch > MOCK_LARGEST_PITCH || copy->dstPitch > MOCK_LARGEST_PITCH)
        return CUDA_ERROR_INVALID_VALUE;
    const char *source =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : (void *)(uintptr_t)copy->srcDevice;
    char *target =
        copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : (void *)(uintptr_t)copy->dstDevice;
    for (size_t row = 0; row < copy->Height; row++) {
        memcpy(target + row * copy->dstPitch, source + row * copy->srcPitch, copy->WidthInBytes);
    }
    mock.copies++;
    return needs_context();
}

static CUresult synchronize(CUstream stream) {
    mock.waits++;
    return mock.wait_result ? mock.wait_result : needs_context();
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = mock.driver_version;
    return mock.version_result;
}

// A function is found only at the version whose typedef it matches.
#define FUNCTION(name, version, function)                                      \
    {                                                                          \
#name, version, (void (*)(void))(PFN_##name##_v##version) { function } \
    }

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus) {
    const struct {
        const char *name;
        int version;
        void (*address)(void);
    } functions[] = {
        FUNCTION(cuGetErrorName, 6000, error_text),
        FUNCTION(cuGetErrorString, 6000, error_text),
        FUNCTION(cuInit, 2000, init),
        FUNCTION(cuDeviceGetCount, 2000, device_count),
        FUNCTION(cuDeviceGet, 2000, get_device),
        FUNCTION(cuDeviceGetName, 2000, device_name),
        FUNCTION(cuDeviceGetAttribute, 2000, device_attribute),
        FUNCTION(cuDeviceTotalMem, 3020, total_memory),
        FUNCTION(cuDevicePrimaryCtxRetain, 7000, retain_context),
        FUNCTION(cuCtxGetCurrent, 4000, get_context),
        FUNCTION(cuCtxGetDevice, 2000, context_device),
        FUNCTION(cuLibraryUnload, 12000, unload_library),
        FUNCTION(cuMemPoolGetAttribute, 11020, get_pool_attribute),
        FUNCTION(cuMemPoolTrimTo, 11020, trim_pool),
        FUNCTION(cuCtxPushCurrent, 4000, push_context),
        FUNCTION(cuCtxPopCurrent, 4000, pop_context),
        FUNCTION(cuThreadExchangeStreamCaptureMode, 10010, exchange_capture_mode),
        FUNCTION(cuLibraryLoadData, 12000, load_library),
        FUNCTION(cuLibraryGetKernel, 12000, get_kernel),
        FUNCTION(cuKernelGetFunction, 12000, get_function),
        FUNCTION(cuKernelGetAttribute, 12000, get_kernel_attribute),
        FUNCTION(cuKernelSetAttribute, 12000, set_kernel_attribute),
        FUNCTION(cuOccupancyMaxActiveClusters, 11070, count_clusters),
        FUNCTION(cuLaunchKernelEx, 11060, launch),
        FUNCTION(cuMemPoolCreate, 11020, create_pool),
        FUNCTION(cuMemPoolSetAttribute, 11020, set_pool_attribute),
        FUNCTION(cuMemAllocFromPoolAsync, 11020, allocate_async),
        FUNCTION(cuMemFreeAsync, 11020, release_async),
        FUNCTION(cuMemAlloc, 3020, allocate),
        FUNCTION(cuMemFree, 3020, release),
        FUNCTION(cuMemGetInfo, 3020, memory_info),
        FUNCTION(cuMemHostRegister, 6050, pin),
        FUNCTION(cuMemHostUnregister, 4000, unpin),
        FUNCTION(cuStreamCreate, 2000, create_stream),
        FUNCTION(cuStreamGetCtx, 9020, stream_context),
        FUNCTION(cuPointerGetAttributes, 7000, pointer_attributes),
        FUNCTION(cuStreamDestroy, 4000, destroy_stream),
        FUNCTION(cuMemsetD8Async, 3020, fill),
        FUNCTION(cuMemcpyHtoDAsync, 3020, upload),
        FUNCTION(cuMemcpyDtoHAsync, 3020, download),
        FUNCTION(cuMemcpy2DAsync, 3020, copy_2d),
        FUNCTION(cuStreamSynchronize, 2000, synchronize),
    };
    *pfn = NULL;
    if (mock.lacking_function && strcmp(symbol, mock.lacking_function) == 0) return CUDA_SUCCESS;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(symbol, functions[i].name) == 0 && cudaVersion == functions[i].version) {
            memcpy(pfn, &functions[i].address, sizeof *pfn);
        }
    }
    return CUDA_SUCCESS;
}
// NOLINTEND(misc-unused-parameters, readability-non-const-parameter, performance-no-int-to-ptr)
