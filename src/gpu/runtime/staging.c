#include "gpu/runtime/staging.h"

static bool copies(const staging *self, const void *host, array_shape shape) {
    return host && has_elements(shape) && self->status == LANESORT_OK && !self->workspace->counting;
}

static gpu_transfer dense_transfer(const void *source, void *target, array_shape shape, size_t width) {
    const size_t size = shape.length * shape.inner * width;
    return (gpu_transfer){.source = source,
                          .target = target,
                          .size = size,
                          .rows = shape.rows,
                          .source_stride = size,
                          .target_stride = size};
}

void *stage_output(staging *self, const void *host, array_shape shape, size_t width) {
    if (!host) return NULL;
    // At least a byte, so that the twin of an empty array is not NULL either.
    return arena_take(self->workspace, has_elements(shape) ? element_count(shape) * width : 1);
}

void *stage_input(staging *self, const void *host, array_shape shape, size_t width) {
    void *twin = stage_output(self, host, shape, width);
    if (!copies(self, host, shape)) return twin;
    gpu_transfer transfer = dense_transfer(host, twin, shape, width);
    transfer.source_stride = shape.stride * width;
    self->status = driver_upload(self->queue, &transfer);
    return twin;
}

void return_output(staging *self, void *host, const void *twin, array_shape shape, size_t width) {
    if (!copies(self, host, shape)) return;
    gpu_transfer transfer = dense_transfer(twin, host, shape, width);
    transfer.target_stride = shape.stride * width;
    self->status = driver_download(self->queue, &transfer);
}
