// All that the library asks of a GPU. The folder cuda/ binds it to libcuda; the tests also link it to an
// emulator. Failures come back as statuses with a message.
#ifndef LANESORT_GPU_RUNTIME_DRIVER_H
#define LANESORT_GPU_RUNTIME_DRIVER_H

#include "gpu/runtime/kernel_list.h"
#include "lanesort.h"

typedef struct gpu_limits {
    uint32_t architecture;  // 10 * major + minor
    uint32_t multiprocessors;
    uint32_t shared_per_block;  // bytes of shared memory, with the opt-in
    uint32_t shared_per_multiprocessor, threads_per_multiprocessor;
    uint32_t code_architecture;  // what the kernels that the card runs were compiled for
} gpu_limits;

// One call's hold on a device and a stream.
typedef struct gpu_queue {
    gpu_limits limits;
    void *stream;
    // The binding's own state.
    struct gpu_device *device;
    void *context;
    bool entered;  // the context was not the thread's current one
    // If not NULL, plans add their work to this list and enqueue nothing.
    struct step_list *held;
} gpu_queue;

typedef struct gpu_launch {
    kernel_id kernel;
    uint32_t blocks, threads;
    uint32_t shared_size;  // dynamic shared memory, in bytes
    // It may be scheduled before the stream's previous kernel ends, which may be the caller's. So a kernel
    // that can be a call's first calls wait_for_previous_kernel() before it touches global memory.
    bool chained;
    uint32_t cluster_size;  // in blocks; 0 or 1: each block runs alone
} gpu_launch;

enum { LARGEST_CLUSTER = 16 };

const char *driver_targets(void);
lanesort_status driver_count(int32_t *count_out);

// Fills all of `info_out` but its struct_size and tuning.
lanesort_status driver_describe(int32_t gpu, lanesort_gpu_info *info_out, gpu_limits *limits_out);

// Keeps the thread's context if that is on the device, since the default stream is the current context's.
// Otherwise it enters the device's primary context, until driver_close. It refuses a stream of another
// device.
lanesort_status driver_open(gpu_queue *queue, int32_t gpu, void *stream);
void driver_close(gpu_queue *queue);

// The same for another thread that works in the context of `first`.
lanesort_status driver_open_beside(gpu_queue *queue, const gpu_queue *first, void *stream);

// Comes before a call enqueues anything: left to its launch, a kernel could fail to load in the middle of a
// sort. After a failure the next call tries again.
lanesort_status driver_load(gpu_queue *queue, kernel_id kernel);

// How many clusters of `size` blocks run at once if each block takes a whole multiprocessor. It is 0 where
// the card, its partition or the code of the loaded `kernel` allows none. `size` is from 2 to
// LARGEST_CLUSTER.
uint32_t driver_clusters_at_once(gpu_queue *queue, kernel_id kernel, uint32_t size);

// The ordinal of the device that `memory` belongs to, if that is not the queue's; else -1.
int32_t driver_other_owner(gpu_queue *queue, const void *memory);

// In stream order.
lanesort_status driver_allocate(gpu_queue *queue, size_t size, void **memory_out);

// ---- Work: all but the wait return at once, and all fail only with LANESORT_GPU_FAILURE ----

lanesort_status driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params);
lanesort_status driver_zero(gpu_queue *queue, void *memory, size_t size);
lanesort_status driver_free(gpu_queue *queue, void *memory);

// `rows` runs of `size` bytes between host and device memory. Strides are in bytes.
typedef struct gpu_transfer {
    const void *source;
    void *target;
    size_t size, rows, source_stride, target_stride;
} gpu_transfer;

lanesort_status driver_upload(gpu_queue *queue, const gpu_transfer *transfer);
lanesort_status driver_download(gpu_queue *queue, const gpu_transfer *transfer);
lanesort_status driver_wait(gpu_queue *queue);

// ---- For host arrays that go through the device in chunks ----

// What is free, and what earlier calls left in the pool.
lanesort_status driver_available_memory(gpu_queue *queue, size_t *size_out);

// The device copies pinned memory at full speed, while the host goes on. Copies are right without it, so a
// system that refuses is no failure.
bool driver_pin(gpu_queue *queue, void *memory, size_t size);
void driver_unpin(gpu_queue *queue, void *memory);

// A stream for driver_open_beside, whose work is in no order with that of any other.
lanesort_status driver_create_stream(gpu_queue *queue, void **stream_out);
void driver_destroy_stream(gpu_queue *queue, void *stream);

#endif
