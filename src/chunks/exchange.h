// Empties a slot and fills it again, through pinned buffers and on many threads.
#ifndef LANESORT_EXCHANGE_H
#define LANESORT_EXCHANGE_H

#include <pthread.h>

#include "chunks/slots.h"
#include "cpu/threads.h"

// Each thread has a stream and two buffers, one for each direction.
typedef struct couriers {
    const gpu_queue *queue;  // the caller's
    const lanesort_exec *exec;
    pthread_t caller;
    size_t threads, buffer_size;
    char *buffers;
    bool pinned;
    void *streams[MAX_THREADS];
} couriers;

// Call couriers_release whether or not this succeeds.
lanesort_status couriers_create(couriers *self, gpu_queue *queue, const lanesort_exec *exec,
                                const slots *device, uint64_t capacity);
void couriers_release(couriers *self, gpu_queue *queue);

// Brings `leaving` from the slot to the host and puts `arriving` in its place; either may lack elements. All
// copies are over when it returns.
lanesort_status exchange_chunks(const couriers *team, const slots *device, size_t slot,
                                const gpu_chunk *leaving, const gpu_chunk *arriving);

#endif
