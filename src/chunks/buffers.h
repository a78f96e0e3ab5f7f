// The device memory of a sort in chunks: two device buffers, each with room for one chunk of every array. One
// is sorted while the other is emptied and filled again.
#ifndef LANESORT_CHUNKS_BUFFERS_H
#define LANESORT_CHUNKS_BUFFERS_H

#include "chunks/chunk.h"
#include "core/arena.h"
#include "gpu/runtime/driver.h"

// A channel is one array of the job, with its addresses on the host and on the device. A width of 0 means
// that the job has no such array.
typedef struct channel {
    size_t width;
    const char *in;  // NULL for the indices
    char *out;       // NULL for the offsets, and for keys that are not asked for
    char *spare;     // host memory for a long row's runs
    char *on_device[2];
} channel;

// The payloads follow these.
enum { OFFSETS_CHANNEL, KEYS_CHANNEL, INDICES_CHANNEL, FIRST_PAYLOAD_CHANNEL };

typedef struct device_buffers {
    const sort_job *job;
    channel *channels;
    size_t channel_count;
    sort_payload *payloads;  // room for those of one chunk's sort
    arena rest;              // the workspace beyond the device buffers
} device_buffers;

// Call buffers_release whether or not this succeeds.
lanesort_status buffers_describe(device_buffers *self, const sort_job *job);
void buffers_release(device_buffers *self);

// The bytes that one element takes in all arrays together.
size_t buffers_item_width(const device_buffers *self);

run_storage buffers_runs(const device_buffers *self, size_t channel_number, const gpu_chunk *part);

void buffers_take(device_buffers *self, uint64_t capacity, arena workspace);

// Enqueues the sort of the chunk in a device buffer, unless the arena only counts. `rest` keeps the peak of
// what it takes.
lanesort_status buffers_sort(device_buffers *self, size_t buffer, const gpu_chunk *part, gpu_queue *queue);

#endif
