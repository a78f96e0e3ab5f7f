// Keys of 1 or 2 bytes have so few ranks that one counter a rank sorts them. Each chunk of the segment has
// its own counters, in the spare array of the same number.
#include <string.h>

#include "segment.h"

typedef struct counting {
    const segment *segment;
    size_t ranks;
    permutation order;
    char *scattered_keys;
    atomic_bool lossy;
} counting;

static size_t *counters_of(const counting *self, size_t chunk) {
    return (size_t *)(void *)self->segment->team.scratch[chunk].spare;
}

static size_t rank_block(counting *self, size_t start, size_t end, uint32_t *ranks) {
    const segment *part = self->segment;
    const word_format format = rank_format(&part->job->order);
    const size_t count = min_size(BLOCK_LENGTH, end - start);
    if (part->team.tuning->kernels->encode(&format, segment_keys(part, start), count, 0, ranks) &&
        !self->lossy) {
        self->lossy = true;
    }
    return count;
}

static void count_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    size_t *counters = counters_of(self, chunk);
    memset(counters, 0, self->ranks * sizeof *counters);
    const size_t end = chunk_start(self->segment, chunk + 1);
    for (size_t start = chunk_start(self->segment, chunk); start < end; start += BLOCK_LENGTH) {
        BLOCK_ALIGNED uint32_t ranks[BLOCK_LENGTH];
        const size_t count = rank_block(self, start, end, ranks);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) counters[ranks[i]]++;
    }
}

// Turns each counter into the place of the chunk's first key of that rank.
SPECIALIZED void assign_places(const counting *self, size_t chunks) {
    const size_t ranks = self->ranks;
    size_t total = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            size_t *counter = counters_of(self, chunk) + rank;
            const size_t place = total;
            total += *counter;
            *counter = place;
        }
    }
}

// Scatters indices of 4 or 8 bytes, or keys of 1 or 2.
SPECIALIZED void scatter_as(counting *self, size_t chunk, char *to, size_t width) {
    size_t *places = counters_of(self, chunk);
    const size_t first_index = self->segment->first_index;
    const char *keys = segment_keys(self->segment, 0);
    const size_t end = chunk_start(self->segment, chunk + 1);
    for (size_t start = chunk_start(self->segment, chunk); start < end; start += BLOCK_LENGTH) {
        BLOCK_ALIGNED uint32_t ranks[BLOCK_LENGTH];
        const size_t count = rank_block(self, start, end, ranks);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const uint64_t value =
                width >= 4 ? first_index + start + i : element_load(keys, start + i, width);
            element_store(to, places[ranks[i]]++, width, value);
        }
    }
}

static void scatter_indices(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    char *to = self->order.entries;
    self->order.width == 4 ? scatter_as(self, chunk, to, 4) : scatter_as(self, chunk, to, 8);
}

static void scatter_keys(void *context, size_t chunk, size_t thread) {
    (void)thread;
    counting *self = context;
    char *to = self->scattered_keys;
    self->segment->job->order.width == 1 ? scatter_as(self, chunk, to, 1) : scatter_as(self, chunk, to, 2);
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
        const size_t count = min_size(BLOCK_LENGTH, end - start);
        while (ends[rank] <= start) rank++;
        for (size_t filled = 0;; rank++) {
            const size_t run_end = min_size(ends[rank] - start, count);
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
    memmove(ends, counters_of(self, 0) + 1, (self->ranks - 1) * sizeof *ends);
    ends[self->ranks - 1] = self->segment->length;
}

bool cpu_counting_sort(const segment *self, permutation order) {
    const sort_job *job = self->job;
    counting context = {.segment = self, .ranks = narrow_rank_count(&job->order), .order = order};
    for_each_chunk(self, count_chunk, &context);
    self->team.threads == 1 ? assign_places(&context, 1) : assign_places(&context, self->team.threads);

    if (carries_positions(job)) {
        for_each_chunk(self, scatter_indices, &context);
        if (!job->keys_out || context.lossy) return false;
    } else if (context.lossy) {
        char *out = segment_keys_out(self, 0);
        context.scattered_keys = job->keys_out == job->keys ? self->buffer : out;
        for_each_chunk(self, scatter_keys, &context);
        cpu_copy(self, out, context.scattered_keys, job->order.width);
        return true;
    } else {
        skip_scatter(&context);
    }
    for_each_chunk(self, fill_chunk, &context);
    return true;
}
