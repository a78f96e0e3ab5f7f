// Short segments of integers of one or two bytes that carry nothing get a counting pass for each byte. They
// are sorted as they stand, since widening them to words and back would take as long again.
#include <string.h>

#include "cpu/sort/methods.h"

enum {
    BYTE_VALUES = 256,    // with fewer keys than this, the counters cost more than a network
    MOST_KEYS = 1 << 17,  // with more, one counter for each of 2^16 values is faster than two passes
    FILL_SIZE = 16,       // one vector store on any processor
};

// Neighbours go to different counters, so that a repeated key does not wait for its own last count.
static void sort_one_byte(const uint8_t *keys, uint8_t *out, size_t length, uint8_t flip) {
    uint32_t counts[2][BYTE_VALUES] = {{0}};
#pragma GCC unroll 4
    for (size_t i = 1; i < length; i += 2) {
        counts[0][keys[i - 1]]++;
        counts[1][keys[i]]++;
    }
    counts[0][keys[length - 1]] += length % 2;
    for (size_t value = 0, filled = 0; filled < length; value++) {
        const uint8_t key = (uint8_t)(value ^ flip);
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

static void sort_two_bytes(const char *keys, char *out, char *copy, size_t length, uint64_t flip) {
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
        for (size_t value = 0; value < BYTE_VALUES; value++) {
            const uint32_t count = places[byte][value ^ byte_flip];
            places[byte][value ^ byte_flip] = total;
            total += count;
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint64_t key = element_load(keys, i, 2);
        element_store(copy, places[0][key & 0xff]++, 2, key);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint64_t key = element_load(copy, i, 2);
        element_store(out, places[1][key >> 8]++, 2, key);
    }
}

bool cpu_sort_bytes(const segment *self) {
    const key_array *keys = &self->keys;
    const key_order *order = keys->order;
    if (order->kind != KEY_INTEGER || order->width > 2 || carries_positions(self->job)) return false;
    if (keys->length < BYTE_VALUES || keys->length > MOST_KEYS || keys->team.threads > 1) return false;
    char *out = segment_keys_out(self);
    if (order->width == 1)
        sort_one_byte((const uint8_t *)keys->bits, (uint8_t *)out, keys->length, (uint8_t)order->flip);
    // The scratch holds a copy, since it has room either for these keys' words or for a counter a value.
    if (order->width == 2)
        sort_two_bytes(keys->bits, out, keys->team.scratch.bytes, keys->length, order->flip);
    return true;
}
