// Segments of a few keys, for which making words would cost more than the sort: each key's place is the
// number of keys that go before it.
#include "cpu/sort/methods.h"

SPECIALIZED void sort_tiny_as(const segment *self, permutation order, size_t width) {
    const key_order ordering = self->job->order;
    const size_t length = self->keys.length;
    const char *in = self->keys.bits;
    uint64_t keys[TINY_LENGTH];
    uint64_t ordered[TINY_LENGTH];
    for (size_t i = 0; i < length; i++) {
        keys[i] = element_load(in, i, width);
        ordered[i] = ordered_bits(&ordering, keys[i]);
    }
    char *out = segment_keys_out(self);
    const bool writes_order = carries_positions(self->job);
    for (size_t i = 0; i < length; i++) {
        size_t place = 0;
        for (size_t j = 0; j < i; j++) place += ordered[j] <= ordered[i];
        for (size_t j = i + 1; j < length; j++) place += ordered[j] < ordered[i];
        if (out) element_store(out, place, width, keys[i]);
        if (writes_order)
            element_store(order.entries, place, order.width == 4 ? 4 : 8, self->first_index + i);
    }
}

void cpu_sort_tiny(const segment *self, permutation order) {
    const size_t width = self->job->order.width;
    if (width == 1) sort_tiny_as(self, order, 1);
    if (width == 2) sort_tiny_as(self, order, 2);
    if (width == 4) sort_tiny_as(self, order, 4);
    if (width == 8) sort_tiny_as(self, order, 8);
}
