// What every method of the sort works on: one contiguous row or ragged segment of a job.
#pragma once

#include "core/sort_job.h"
#include "cpu/keys.h"

typedef struct segment {
    const sort_job *job;  // for its arrays; its layout plays no part
    key_array keys;
    size_t in, out;      // the first element in the inputs and in the outputs
    size_t first_index;  // the index of position 0; 0 without indices, so that 4 bytes hold a short order
    char *buffer;        // cpu_buffer_width bytes an element
} segment;

// A segment of this team that has no place yet.
static inline segment segment_for(const sort_job *job, cpu_team team, char *buffer) {
    return (segment){.job = job, .keys = {.order = &job->order, .team = team}, .buffer = buffer};
}

static inline const segment *segment_at(segment *self, size_t in, size_t out, size_t length) {
    self->in = in;
    self->out = out;
    self->keys.bits = (const char *)self->job->keys + in * self->job->order.width;
    self->keys.length = length;
    return self;
}

// Where the sorted order is written down: entry i is first_index plus the position that goes to place i.
typedef struct permutation {
    char *entries;
    size_t width;
} permutation;

static inline bool carries_positions(const sort_job *job) { return job->indices_out || job->payload_count; }

// The arrays that move: the payloads, then the keys if they are asked for.
static inline size_t moved_array_count(const sort_job *job) {
    return job->payload_count + (job->keys_out != NULL);
}

static inline sort_payload moved_array(const sort_job *job, size_t i) {
    return i < job->payload_count ? job->payloads[i]
                                  : (sort_payload){job->keys, job->keys_out, job->order.width};
}

// The segment's part of a moved array.
static inline sort_payload segment_array(const segment *self, size_t i) {
    const sort_payload whole = moved_array(self->job, i);
    return (sort_payload){(const char *)whole.in + self->in * whole.width,
                          (char *)whole.out + self->out * whole.width, whole.width};
}

// These two are NULL if the job lacks the output.
static inline char *segment_keys_out(const segment *self) {
    return self->job->keys_out ? (char *)self->job->keys_out + self->out * self->job->order.width : NULL;
}

static inline char *segment_indices_out(const segment *self) {
    return self->job->indices_out ? (char *)self->job->indices_out + self->out * self->job->index_width
                                  : NULL;
}

// Writes every output for a segment that keeps its order, or reverses it.
void cpu_move_all(const segment *self, bool reverse);

// Moves the segment's part of an array by a permutation. `stage` has room for it if it is sorted in place.
void cpu_gather(const segment *self, sort_payload array, permutation order, char *stage);

// Copies one element for each of the segment's keys, unless `to` is `from`.
void cpu_copy(const segment *self, char *to, const char *from, size_t width);
