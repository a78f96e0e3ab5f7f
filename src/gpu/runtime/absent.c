// The binding of a build without CUDA: no device can be opened.
#include "core/error.h"
#include "gpu/runtime/driver.h"

static lanesort_status no_cuda(void) {
    return fail(LANESORT_NO_GPU, "this build of lanesort has no CUDA back end; rebuild it with nvcc");
}

// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *driver_targets(void) { return ""; }
lanesort_status driver_count(int32_t *count_out) { return no_cuda(); }
lanesort_status driver_describe(int32_t gpu, lanesort_gpu_info *info_out, gpu_limits *limits_out) {
    return no_cuda();
}
lanesort_status driver_open(gpu_queue *queue, int32_t gpu, void *stream) { return no_cuda(); }
void driver_close(gpu_queue *queue) {}
lanesort_status driver_open_beside(gpu_queue *queue, const gpu_queue *first, void *stream) {
    return no_cuda();
}
lanesort_status driver_load(gpu_queue *queue, kernel_id kernel) { return no_cuda(); }
uint32_t driver_clusters_at_once(gpu_queue *queue, kernel_id kernel, uint32_t size) { return 0; }
lanesort_status driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    return no_cuda();
}
lanesort_status driver_zero(gpu_queue *queue, void *memory, size_t size) { return no_cuda(); }
int32_t driver_other_owner(gpu_queue *queue, const void *memory) { return -1; }
lanesort_status driver_allocate(gpu_queue *queue, size_t size, void **memory_out) { return no_cuda(); }
lanesort_status driver_free(gpu_queue *queue, void *memory) { return no_cuda(); }
lanesort_status driver_upload(gpu_queue *queue, const gpu_transfer *transfer) { return no_cuda(); }
lanesort_status driver_download(gpu_queue *queue, const gpu_transfer *transfer) { return no_cuda(); }
lanesort_status driver_wait(gpu_queue *queue) { return no_cuda(); }
lanesort_status driver_available_memory(gpu_queue *queue, size_t *size_out) { return no_cuda(); }
bool driver_pin(gpu_queue *queue, void *memory, size_t size) { return false; }
void driver_unpin(gpu_queue *queue, void *memory) {}
lanesort_status driver_create_stream(gpu_queue *queue, void **stream_out) { return no_cuda(); }
void driver_destroy_stream(gpu_queue *queue, void *stream) {}
// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
