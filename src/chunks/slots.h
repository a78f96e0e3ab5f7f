// The device memory of a sort in chunks: two slots, each with room for one chunk of every array. One is
// sorted while the other is emptied and filled again.
#ifndef LANESORT_SLOTS_H
#define LANESORT_SLOTS_H

#include "chunks/chunk.h"
#include "core/arena.h"
#include "gpu/driver.h"

// One array of the job, in each place where it lies. A width of 0 means that the job has no such array.
typedef struct channel {
    size_t width;
    const char *in;  // NULL for the indices
    char *out;       // NULL for the offsets, and for keys that are not asked for
    char *spare;     // host memory for a long lane's runs
    char *slots[2];
} channel;

// The payloads follow these.
enum { OFFSETS_CHANNEL, KEYS_CHANNEL, INDICES_CHANNEL, FIRST_PAYLOAD_CHANNEL };

typedef struct slots {
    const sort_job *job;
    channel *channels;
    size_t channel_count;
    sort_payload *payloads;  // room for those of one chunk's sort
    arena rest;              // the workspace beyond the slots
} slots;

// Call slots_release whether or not this succeeds.
lanesort_status slots_describe(slots *self, const sort_job *job);
void slots_release(slots *self);

// The bytes that one element takes in all arrays together.
size_t slots_item_width(const slots *self);

run_storage slots_runs(const slots *self, size_t channel_number, const gpu_chunk *part);

void slots_take(slots *self, uint64_t capacity, arena workspace);

// Enqueues the sort of the chunk in a slot, unless the arena only counts. `rest` keeps the peak of what it
// takes.
lanesort_status slots_sort(slots *self, size_t slot, const gpu_chunk *part, gpu_queue *queue);

#endif
