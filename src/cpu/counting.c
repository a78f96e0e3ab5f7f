// Keys of 1 or 2 bytes have so few ranks that one counter a rank sorts them. Each chunk of the segment has
// its own counters, in the spare array of the same number.
#include <stdatomic.h>
#include <string.h>

#include "segment.h"

typedef struct counting {
    const segment *segment;
    size_t slots;
    sort_payload scattered;  // from the segment's first element on
    atomic_bool lossy;
} counting;

static size_t *counters_of(const counting *self, size_t chunk) {
    return (size_t *)(void *)self->segment->team.scratch[chunk].spare;
}

// Where a rank's counter lies. A cache line of counters stays zero after every 256: without that gap, keys
// that differ only in their high byte would crowd into two cache sets.
static uint32_t slot_of(uint32_t rank) { return rank + (rank >> 8 << 3); }

static size_t slot_count(const key_order *order) {
    return slot_of((uint32_t)narrow_rank_count(order) - 1) + 1;
}

size_t cpu_counting_spare_size(const key_order *order) { return slot_count(order) * sizeof(size_t); }

static size_t find_slots(counting *self, size_t start, size_t end, uint32_t *slots) {
    const segment *part = self->segment;
    const word_format format = rank_format(&part->job->order);
    const size_t count = min_of(BLOCK_LENGTH, end - start);
    if (part->team.tuning->kernels->encode(&format, segment_keys(part, start), count, 0, slots) &&
        !self->lossy) {
        self->lossy = true;
    }
    if (format.order->width == 2) {
        for (size_t i = 0; i < count; i++) slots[i] = slot_of(slots[i]);
    }
    return count;
}

static void count_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    size_t *counters = counters_of(self, chunk);
    memset(counters, 0, self->slots * sizeof *counters);
    const size_t end = chunk_start(self->segment, chunk + 1);
    for (size_t start = chunk_start(self->segment, chunk); start < end; start += BLOCK_LENGTH) {
        BLOCK_ALIGNED uint32_t slots[BLOCK_LENGTH];
        const size_t count = find_slots(self, start, end, slots);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) counters[slots[i]]++;
    }
}

// Turns each counter into the place of the chunk's first key of that rank.
SPECIALIZED void assign_places(const counting *self, size_t chunks) {
    const size_t slots = self->slots;
    size_t total = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            size_t *counter = counters_of(self, chunk) + slot;
            const size_t place = total;
            total += *counter;
            *counter = place;
        }
    }
}

static void find_places(counting *self) {
    const segment *part = self->segment;
    for_each_chunk(part, count_chunk, self);
    part->team.threads == 1 ? assign_places(self, 1) : assign_places(self, part->team.threads);
}

SPECIALIZED void scatter_as(counting *self, size_t chunk, size_t width, bool indices) {
    size_t *places = counters_of(self, chunk);
    const size_t first_index = self->segment->first_index;
    const char *from = self->scattered.in;
    char *to = self->scattered.out;
    const size_t end = chunk_start(self->segment, chunk + 1);
    for (size_t start = chunk_start(self->segment, chunk); start < end; start += BLOCK_LENGTH) {
        BLOCK_ALIGNED uint32_t slots[BLOCK_LENGTH];
        const size_t count = find_slots(self, start, end, slots);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const size_t place = places[slots[i]]++;
            if (indices) element_store(to, place, width, first_index + start + i);
            if (!indices) memcpy(to + place * width, from + (start + i) * width, width);
        }
    }
}

static void scatter_indices(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    self->scattered.width == 4 ? scatter_as(self, chunk, 4, true) : scatter_as(self, chunk, 8, true);
}

static void scatter_elements(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    const size_t width = self->scattered.width;
    if (width == 1) {
        scatter_as(self, chunk, 1, false);
    } else if (width == 2) {
        scatter_as(self, chunk, 2, false);
    } else if (width == 4) {
        scatter_as(self, chunk, 4, false);
    } else if (width == 8) {
        scatter_as(self, chunk, 8, false);
    } else {
        scatter_as(self, chunk, width, false);
    }
}

static void scatter_array(counting *self, sort_payload array) {
    const segment *part = self->segment;
    const char *in = (const char *)array.in + part->in * array.width;
    char *out = (char *)array.out + part->out * array.width;
    self->scattered = (sort_payload){in, in == out ? part->buffer : out, array.width};
    for_each_chunk(part, scatter_elements, self);
    cpu_copy(part, out, self->scattered.out, array.width);
}

// Writes each rank's key as often as it was counted. The last chunk's counters hold where each rank ends.
static void fill_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const counting *self = context;
    const segment *part = self->segment;
    const word_format format = rank_format(&part->job->order);
    const size_t *ends = counters_of(self, part->team.threads - 1);
    const size_t end = chunk_start(part, chunk + 1);

    // Every rank writes a whole group, of which the next overwrites the excess: a rare rank costs no
    // unpredictable branch.
    enum { GROUP = 16 };
    BLOCK_ALIGNED uint32_t ranks[BLOCK_LENGTH + GROUP];
    uint32_t rank = 0;
    for (size_t start = chunk_start(part, chunk); start < end; start += BLOCK_LENGTH) {
        const size_t count = min_of(BLOCK_LENGTH, end - start);
        while (ends[slot_of(rank)] <= start) rank++;
        for (size_t filled = 0;; rank++) {
            const size_t run_end = min_of(ends[slot_of(rank)] - start, count);
            for (size_t i = 0; i < GROUP; i++) ranks[filled + i] = rank;
            for (size_t i = filled + GROUP; i < run_end; i++) ranks[i] = rank;
            if (run_end == count) break;
            filled = run_end;
        }
        part->team.tuning->kernels->decode(&format, ranks, count, segment_keys_out(part, start));
    }
}

// Leaves the last chunk's counters as a scatter does.
static void skip_scatter(const counting *self) {
    size_t *ends = counters_of(self, self->segment->team.threads - 1);
    memmove(ends, counters_of(self, 0) + 1, (self->slots - 1) * sizeof *ends);
    ends[self->slots - 1] = self->segment->length;
}

void cpu_counting_sort(const segment *self, permutation indices) {
    const sort_job *job = self->job;
    counting context = {.segment = self, .slots = slot_count(&job->order)};
    find_places(&context);

    // A scatter spends the places. Counting again costs less than a permutation would, and no memory.
    size_t scatters = 0;
    if (job->indices_out) {
        context.scattered = (sort_payload){NULL, indices.entries, indices.width};
        for_each_chunk(self, scatter_indices, &context);
        scatters++;
    }
    const bool fills_keys = job->keys_out && !context.lossy;
    for (size_t i = 0; i < moved_array_count(job) - fills_keys; i++) {
        if (scatters++) find_places(&context);
        scatter_array(&context, moved_array(job, i));
    }
    if (!fills_keys) return;
    if (scatters == 0) skip_scatter(&context);
    for_each_chunk(self, fill_chunk, &context);
}
