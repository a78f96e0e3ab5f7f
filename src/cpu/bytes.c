// Integers of one or two bytes that carry nothing are their own ranks, but for a flip. A short segment of
// them is sorted as it stands, since widening them to words and back would take as long again.
#include <string.h>

#include "segment.h"

enum { BYTE_VALUES = 256, FEWEST_KEYS = 256, MOST_KEYS = 1 << 17, FILL_SIZE = 16 };

// The spare array holds such a segment, since it has room for its words or for a counter a value.
bool cpu_bytes_suit(const segment *self) {
    const key_order *order = &self->job->order;
    return order->kind == KEY_INTEGER && order->width <= 2 && !carries_positions(self->job) &&
           self->length >= FEWEST_KEYS && self->length <= MOST_KEYS && self->team.threads == 1;
}

// Neighbours go to different counters, lest a repeated key wait for its own last count.
static void sort_one_byte(const uint8_t *keys, uint8_t *out, size_t length, uint8_t flip) {
    uint32_t counts[2][BYTE_VALUES] = {{0}};
#pragma GCC unroll 4
    for (size_t i = 1; i < length; i += 2) {
        counts[0][keys[i - 1]]++;
        counts[1][keys[i]]++;
    }
    counts[0][keys[length - 1]] += length % 2;
    for (size_t rank = 0, filled = 0; filled < length; rank++) {
        const uint8_t key = (uint8_t)(rank ^ flip);
        const size_t count = (size_t)counts[0][key] + counts[1][key];
        // A store of fixed size costs no call, and later keys overwrite its excess.
        if (count <= FILL_SIZE && filled + FILL_SIZE <= length) {
            memset(out + filled, key, FILL_SIZE);
        } else {
            memset(out + filled, key, count);
        }
        filled += count;
    }
}

static void sort_two_bytes(const char *keys, char *out, char *spare, size_t length, uint64_t flip) {
    uint32_t places[2][BYTE_VALUES] = {{0}};
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint64_t key = element_load(keys, i, 2);
        places[0][key & 0xff]++;
        places[1][key >> 8]++;
    }
    for (unsigned byte = 0; byte < 2; byte++) {
        const size_t byte_flip = flip >> 8 * byte & 0xff;
        uint32_t total = 0;
#pragma GCC unroll 4
        for (size_t rank = 0; rank < BYTE_VALUES; rank++) {
            const uint32_t count = places[byte][rank ^ byte_flip];
            places[byte][rank ^ byte_flip] = total;
            total += count;
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint64_t key = element_load(keys, i, 2);
        element_store(spare, places[0][key & 0xff]++, 2, key);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint64_t key = element_load(spare, i, 2);
        element_store(out, places[1][key >> 8]++, 2, key);
    }
}

void cpu_sort_bytes(const segment *self) {
    const key_order *order = &self->job->order;
    const char *keys = segment_keys(self, 0);
    char *out = segment_keys_out(self, 0);
    if (order->width == 1) {
        sort_one_byte((const uint8_t *)keys, (uint8_t *)out, self->length, (uint8_t)order->flip);
    } else {
        sort_two_bytes(keys, out, self->team.scratch->spare, self->length, order->flip);
    }
}
