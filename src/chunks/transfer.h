// Empties a device buffer and fills it again, through pinned buffers and on many threads.
#ifndef LANESORT_CHUNKS_TRANSFER_H
#define LANESORT_CHUNKS_TRANSFER_H

#include <pthread.h>

#include "chunks/buffers.h"
#include "cpu/threads.h"

// Each thread has a stream and two buffers, one for each direction.
typedef struct copiers {
    const gpu_queue *queue;  // the caller's
    const lanesort_exec *exec;
    pthread_t caller;
    size_t threads, buffer_size;
    char *buffers;
    bool pinned;
    void *streams[MAX_THREADS];
} copiers;

// Call copiers_release whether or not this succeeds.
lanesort_status copiers_create(copiers *self, gpu_queue *queue, const lanesort_exec *exec,
                               const device_buffers *device, uint64_t capacity);
void copiers_release(copiers *self, gpu_queue *queue);

// Brings `leaving` from the device buffer to the host and puts `arriving` in its place; either may lack
// elements. All copies are over when it returns.
lanesort_status transfer_chunks(const copiers *team, const device_buffers *device, size_t buffer,
                                const gpu_chunk *leaving, const gpu_chunk *arriving);

#endif
