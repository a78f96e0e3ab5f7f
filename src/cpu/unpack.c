// From sorted words to keys and a permutation.
#include "segment.h"

void cpu_unpack_range(const sorted_words *self, size_t start, size_t end) {
    const segment *part = self->segment;
    const cpu_kernels *kernels = part->team.tuning->kernels;
    const bool decodes = yields_keys(self);
    for (; start < end; start += BLOCK_LENGTH) {
        const size_t count = min_of(BLOCK_LENGTH, end - start);
        const char *words = self->words + start * self->format.width;
        if (decodes)
            kernels->decode(&self->format, words, count, self->keys + start * part->job->order.width);
        if (self->format.position_bits) {
            kernels->extract_indices(&self->format, words, count, part->first_index,
                                     self->order.entries + start * self->order.width, self->order.width);
        }
    }
}

static void unpack_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const sorted_words *self = context;
    cpu_unpack_range(self, chunk_start(self->segment, chunk), chunk_start(self->segment, chunk + 1));
}

// The first place in the decoded keys whose rank is at least `rank`.
static size_t find_place(const sorted_words *self, uint64_t rank) {
    const key_order *order = self->format.order;
    size_t low = 0;
    for (size_t high = self->segment->length; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (ordered_bits(order, element_load(self->keys, middle, order->width)) < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Keys that tie with different bits have lost them in words without positions. Such keys have one of two
// ranks: their places are filled anew from the input, in its order.
static void restore_lossy_keys(const sorted_words *self) {
    const segment *part = self->segment;
    const cpu_kernels *kernels = part->team.tuning->kernels;
    const key_order *order = self->format.order;
    const uint64_t lossy_ranks[] = {ordered_bits(order, 0),
                                    ordered_bits(order, order->sign - 1)};  // of zero and NaN
    size_t places[] = {find_place(self, lossy_ranks[0]), find_place(self, lossy_ranks[1])};
    for (size_t start = 0; start < part->length; start += BLOCK_LENGTH) {
        BLOCK_ALIGNED uint64_t ranks[BLOCK_LENGTH];
        const size_t count = min_of(BLOCK_LENGTH, part->length - start);
        const char *keys = segment_keys(part, start);
        kernels->encode(&self->format, keys, count, 0, ranks);
        const word_span span = kernels->find_span(ranks, count, self->format.width);
        if (!span_holds(span, lossy_ranks[0]) && !span_holds(span, lossy_ranks[1])) continue;
        for (size_t i = 0; i < count; i++) {
            const uint64_t rank = element_load(ranks, i, self->format.width == 4 ? 4 : 8);
            if (rank != lossy_ranks[0] && rank != lossy_ranks[1]) continue;
            element_store(self->keys, places[rank == lossy_ranks[1]]++, order->width,
                          element_load(keys, i, order->width));
        }
    }
}

void cpu_unpack(sorted_words self) {
    const segment *whole = self.segment;
    char *keys_out = self.keys;
    const bool restores = self.format.lossy && !self.format.position_bits;
    if (restores && overwrites_input(&self)) self.keys = whole->buffer;

    // Where the permutation narrows the words in place, a chunk would overwrite those of the chunks before.
    segment part = *whole;
    const bool narrows = self.format.position_bits && self.order.width < self.format.width;
    if (narrows && self.order.entries == self.words) part.team.threads = 1;
    self.segment = &part;
    if (!self.unpacked) for_each_chunk(&part, unpack_chunk, &self);
    if (!restores) return;
    restore_lossy_keys(&self);
    cpu_copy(whole, keys_out, self.keys, self.format.order->width);
}
