// Binds driver.h to libcuda: allocation and copies.
#include <stdio.h>

#include "core/error.h"
#include "gpu/runtime/cuda/device.h"

// cuda.h states no limit on the height of a 2D copy; pieces this tall need none.
enum { ROWS_PER_COPY = 65535 };

static CUdeviceptr device_address(const void *pointer) { return (uintptr_t)pointer; }

// Every device may use managed memory and mapped host memory.
int32_t driver_other_owner(gpu_queue *queue, const void *memory) {
    if (cuda.device_count == 1) return -1;
    unsigned type = 0, is_managed = 0;
    int ordinal = -1;
    CUdevice owner = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &is_managed, &ordinal};
    if (cuda.cuPointerGetAttributes(3, names, values, device_address(memory)) != CUDA_SUCCESS) return -1;
    if (type != CU_MEMORYTYPE_DEVICE || is_managed || cuda.cuDeviceGet(&owner, ordinal) != CUDA_SUCCESS)
        return -1;
    return owner == queue->device->handle ? -1 : ordinal;
}

lanesort_status driver_zero(gpu_queue *queue, void *memory, size_t size) {
    if (size == 0) return LANESORT_OK;
    return cuda_check_work(cuda.cuMemsetD8Async(device_address(memory), 0, size, queue->stream),
                           "clear device memory");
}

// A pool grows in steps of many megabytes, so on a nearly full device a plain allocation can succeed where
// the pool's fails. cuMemFreeAsync frees either kind.
static CUresult allocate(gpu_queue *queue, size_t size, CUdeviceptr *address_out) {
    CUmemoryPool pool = queue->device->pool;
    if (pool) {
        const CUresult result = cuda.cuMemAllocFromPoolAsync(address_out, size, pool, queue->stream);
        if (result != CUDA_ERROR_OUT_OF_MEMORY) return result;
        (void)cuda.cuMemPoolTrimTo(pool, 0);
    }
    return cuda.cuMemAlloc(address_out, size);
}

lanesort_status driver_allocate(gpu_queue *queue, size_t size, void **memory_out) {
    CUdeviceptr address = 0;
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = allocate(queue, size, &address);
    restore_capture_mode(mode);
    if (result != CUDA_SUCCESS) {
        char action[80];
        (void)snprintf(action, sizeof action, "allocate a workspace of %zu bytes on the GPU", size);
        return cuda_failure(result, action);
    }
    *memory_out = (void *)(uintptr_t)address;  // NOLINT(performance-no-int-to-ptr)
    return LANESORT_OK;
}

lanesort_status driver_free(gpu_queue *queue, void *memory) {
    if (!queue->device->pool) {
        const lanesort_status waited = driver_wait(queue);
        const CUresult result = cuda.cuMemFree(device_address(memory));
        return first_failure(waited, cuda_check_work(result, "free the workspace"));
    }
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = cuda.cuMemFreeAsync(device_address(memory), queue->stream);
    restore_capture_mode(mode);
    return cuda_check_work(result, "free the workspace");
}

static size_t idle_in_pool(CUmemoryPool pool) {
    cuuint64_t reserved = 0, used = 0;
    if (!pool ||
        cuda.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) != CUDA_SUCCESS ||
        cuda.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) != CUDA_SUCCESS)
        return 0;
    return reserved > used ? reserved - used : 0;  // another thread may allocate between the two queries
}

lanesort_status driver_available_memory(gpu_queue *queue, size_t *size_out) {
    size_t unused = 0, total = 0;
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = cuda.cuMemGetInfo(&unused, &total);
    *size_out = unused + idle_in_pool(queue->device->pool);
    restore_capture_mode(mode);
    return cuda_check(result, "ask for the GPU's free memory");
}

bool driver_pin(gpu_queue *queue, void *memory, size_t size) {
    (void)queue;
    const CUstreamCaptureMode mode = relax_capture_mode();
    const CUresult result = cuda.cuMemHostRegister(memory, size, 0);
    restore_capture_mode(mode);
    return result == CUDA_SUCCESS;
}

void driver_unpin(gpu_queue *queue, void *memory) {
    (void)queue;
    const CUstreamCaptureMode mode = relax_capture_mode();
    (void)cuda.cuMemHostUnregister(memory);
    restore_capture_mode(mode);
}

typedef enum direction { TO_DEVICE, TO_HOST } direction;

static CUresult copy_run(gpu_queue *queue, direction way, const void *source, void *target, size_t size) {
    return way == TO_DEVICE ? cuda.cuMemcpyHtoDAsync(device_address(target), source, size, queue->stream)
                            : cuda.cuMemcpyDtoHAsync(target, device_address(source), size, queue->stream);
}

static CUresult copy_rows(gpu_queue *queue, direction way, const gpu_transfer *piece) {
    if (piece->rows == 1) return copy_run(queue, way, piece->source, piece->target, piece->size);
    CUDA_MEMCPY2D copy = {.srcPitch = piece->source_stride,
                          .dstPitch = piece->target_stride,
                          .WidthInBytes = piece->size,
                          .Height = piece->rows};
    if (way == TO_DEVICE) {
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = piece->source;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = device_address(piece->target);
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = device_address(piece->source);
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = piece->target;
    }
    return cuda.cuMemcpy2DAsync(&copy, queue->stream);
}

static CUresult copy(gpu_queue *queue, direction way, const gpu_transfer *all) {
    if (all->size == 0 || all->rows == 0) return CUDA_SUCCESS;
    if (all->source_stride == all->size && all->target_stride == all->size) {
        return copy_run(queue, way, all->source, all->target, all->size * all->rows);
    }
    const size_t largest_pitch = queue->device->largest_pitch;
    const bool pitches_fit = all->source_stride <= largest_pitch && all->target_stride <= largest_pitch;
    const size_t step = pitches_fit ? ROWS_PER_COPY : 1;

    CUresult result = CUDA_SUCCESS;
    for (size_t row = 0; row < all->rows && result == CUDA_SUCCESS; row += step) {
        gpu_transfer piece = *all;
        piece.source = (const char *)all->source + row * all->source_stride;
        piece.target = (char *)all->target + row * all->target_stride;
        piece.rows = all->rows - row < step ? all->rows - row : step;
        result = copy_rows(queue, way, &piece);
    }
    return result;
}

lanesort_status driver_upload(gpu_queue *queue, const gpu_transfer *transfer) {
    return cuda_check_work(copy(queue, TO_DEVICE, transfer), "copy to the GPU");
}

lanesort_status driver_download(gpu_queue *queue, const gpu_transfer *transfer) {
    return cuda_check_work(copy(queue, TO_HOST, transfer), "copy from the GPU");
}
