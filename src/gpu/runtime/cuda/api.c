#include "gpu/runtime/cuda/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

cuda_api cuda;

static lanesort_status status_for(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return LANESORT_OUT_OF_MEMORY;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return LANESORT_NO_GPU;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return LANESORT_UNSUPPORTED_GPU;
    default:
        return LANESORT_GPU_FAILURE;
    }
}

lanesort_status cuda_failure(CUresult result, const char *action) {
    const char *name = NULL;
    const char *text = NULL;
    (void)cuda.cuGetErrorName(result, &name);
    (void)cuda.cuGetErrorString(result, &text);
    if (!name || !text) return fail(status_for(result), "cannot %s: CUDA error %d", action, (int)result);
    return fail(status_for(result), "cannot %s: %s (%s)", action, text, name);
}

// `function` points to a function pointer, which ISO C does not let a void pointer be assigned to.
static bool find_export(void *function, void *library, const char *name) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static lanesort_status check_version(void *library) {
    PFN_cuDriverGetVersion_v2020 get_version = NULL;
    if (!find_export(&get_version, library, "cuDriverGetVersion") ||
        get_version(&cuda.driver_version) != CUDA_SUCCESS) {
        return fail(LANESORT_NO_GPU, "no NVIDIA driver: libcuda.so.1 is a stub that reports no version");
    }
    if (cuda.driver_version < OLDEST_DRIVER) {
        return fail(LANESORT_DRIVER_TOO_OLD,
                    "the NVIDIA driver supports CUDA %d.%d, but this build of lanesort needs %d.%d or later",
                    cuda.driver_version / 1000, cuda.driver_version % 1000 / 10, OLDEST_DRIVER / 1000,
                    OLDEST_DRIVER % 1000 / 10);
    }
    return LANESORT_OK;
}

static lanesort_status resolve_functions(void *library) {
#define CUDA_FUNCTION_ENTRY(name, version) {#name, version, &cuda.name},
    static const struct {
        const char *name;
        int version;
        void *field;
    } functions[] = {CUDA_FUNCTIONS(CUDA_FUNCTION_ENTRY)};

    PFN_cuGetProcAddress_v12000 get_address = NULL;
    if (!find_export(&get_address, library, "cuGetProcAddress_v2")) {
        return fail(LANESORT_DRIVER_TOO_OLD, "the NVIDIA driver lacks cuGetProcAddress");
    }
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = NULL;
        CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SUCCESS;
        const CUresult result = get_address(functions[i].name, &address, functions[i].version,
                                            CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
        if (result != CUDA_SUCCESS || !address) {
            return fail(LANESORT_DRIVER_TOO_OLD, "the NVIDIA driver lacks %s", functions[i].name);
        }
        memcpy(functions[i].field, &address, sizeof address);
    }
    return LANESORT_OK;
}

static lanesort_status start(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc and musl keep this text per thread
    if (!library) return fail(LANESORT_NO_GPU, "no NVIDIA driver: %s", dlerror());
    RETURN_IF_FAILED(check_version(library));
    RETURN_IF_FAILED(resolve_functions(library));

    lanesort_status status = cuda_check(cuda.cuInit(0), "start the NVIDIA driver");
    if (status == LANESORT_OK)
        status = cuda_check(cuda.cuDeviceGetCount(&cuda.device_count), "count the GPUs");
    // Whatever else keeps the driver from starting, there is no GPU to use.
    if (status != LANESORT_OK) return status == LANESORT_GPU_FAILURE ? LANESORT_NO_GPU : status;
    return cuda.device_count > 0 ? LANESORT_OK : fail(LANESORT_NO_GPU, "the NVIDIA driver sees no GPU");
}

static lanesort_status start_status;
static char start_message[512];

static void start_and_remember(void) {
    start_status = start();
    (void)snprintf(start_message, sizeof start_message, "%s", lanesort_last_error());
}

lanesort_status cuda_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, start_and_remember);
    return start_status == LANESORT_OK ? LANESORT_OK : fail(start_status, "%s", start_message);
}
