// Binds driver.h to libcuda: contexts and streams.
#include "core/error.h"
#include "gpu/runtime/cuda/device.h"

// NULL if the thread has no context, or one on another device.
static CUcontext current_context_on(const gpu_device *device) {
    CUcontext context = NULL;
    CUdevice its_device = 0;
    if (cuda.cuCtxGetCurrent(&context) != CUDA_SUCCESS || !context) return NULL;
    return cuda.cuCtxGetDevice(&its_device) == CUDA_SUCCESS && its_device == device->handle ? context : NULL;
}

static lanesort_status enter(gpu_queue *queue, CUcontext context) {
    queue->context = context;
    queue->entered = true;
    return cuda_check(cuda.cuCtxPushCurrent(context), "enter the GPU's context");
}

// This goes through the stream's context, since cuStreamGetDevice is forbidden while the stream is captured.
static bool is_of_another_device(CUstream stream, const gpu_device *device) {
    CUcontext context = NULL;
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return false;
    if (cuda.cuStreamGetCtx(stream, &context) != CUDA_SUCCESS || context == device->primary) return false;
    if (context == current_context_on(device) || cuda.cuCtxPushCurrent(context) != CUDA_SUCCESS) return false;
    const bool is_foreign = !current_context_on(device);
    (void)cuda.cuCtxPopCurrent(&context);
    return is_foreign;
}

lanesort_status driver_open(gpu_queue *queue, int32_t gpu, void *stream) {
    gpu_device *device = NULL;
    RETURN_IF_FAILED(find_device(gpu, &device));
    if (is_of_another_device(stream, device))
        return fail(LANESORT_INVALID_ARGUMENT, "gpu is %d, but stream belongs to another device", gpu);
    CUcontext context = current_context_on(device);
    *queue = (gpu_queue){.limits = device->limits, .stream = stream, .device = device, .context = context};
    if (context) return LANESORT_OK;
    RETURN_IF_FAILED(find_primary_context(device, &context));
    return enter(queue, context);
}

lanesort_status driver_open_beside(gpu_queue *queue, const gpu_queue *first, void *stream) {
    *queue = (gpu_queue){.limits = first->limits, .stream = stream, .device = first->device};
    return enter(queue, first->context);
}

void driver_close(gpu_queue *queue) {
    CUcontext popped = NULL;
    if (queue->entered) (void)cuda.cuCtxPopCurrent(&popped);
    queue->device = NULL;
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
