// Binds driver.h to libcuda: queues and launches. device.c finds and sets up devices, and memory.c allocates
// and copies.
#include "gpu/driver.h"

#include <stdio.h>

#include "core/error.h"
#include "gpu/driver/device.h"

lanesort_status driver_open(gpu_queue *queue, int32_t gpu, void *stream) {
    gpu_device *device = NULL;
    RETURN_IF_FAILED(find_device(gpu, &device));
    *queue = (gpu_queue){.limits = device->limits, .stream = stream, .device = device};
    // The default stream is that of the current context, and a new thread has none.
    return cuda_check(cuda.cuCtxPushCurrent(device->context), "enter the GPU's context");
}

void driver_close(gpu_queue *queue) {
    CUcontext popped = NULL;
    (void)cuda.cuCtxPopCurrent(&popped);
    queue->device = NULL;
}

static lanesort_status launch_failure(CUresult result, const gpu_launch *launch) {
    char action[192];
    (void)snprintf(action, sizeof action, "launch %s with %u blocks of %u threads and %u shared bytes",
                   kernel_symbol(launch->kernel), launch->blocks, launch->threads, launch->shared_size);
    return cuda_check_work(result, action);
}

lanesort_status driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    const loaded_kernel *kernel = &queue->device->kernels[launch->kernel];
    CUlaunchAttribute chaining = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                  .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {.gridDimX = launch->blocks,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = launch->threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = launch->shared_size,
                                   .hStream = queue->stream,
                                   .attrs = &chaining,
                                   .numAttrs = launch->chained && kernel->can_chain};
    void *arguments[] = {(void *)params};
    const CUresult result = cuda.cuLaunchKernelEx(&config, (CUfunction)kernel->handle, arguments, NULL);
    return result == CUDA_SUCCESS ? LANESORT_OK : launch_failure(result, launch);
}

lanesort_status driver_create_stream(gpu_queue *queue, void **stream_out) {
    (void)queue;
    CUstream stream = NULL;
    RETURN_IF_FAILED(cuda_check(cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream"));
    *stream_out = stream;
    return LANESORT_OK;
}

void driver_destroy_stream(gpu_queue *queue, void *stream) {
    (void)queue;
    (void)cuda.cuStreamDestroy(stream);
}

lanesort_status driver_wait(gpu_queue *queue) {
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = cuda.cuStreamSynchronize(queue->stream);
    restore_capture_mode(mode);
    return cuda_check_work(result, "wait for the stream");
}
