// Sign, float format and direction as one map from a key's bits to its ordered bits: an unsigned integer
// of the key's width. These ascend in the order asked for, and are equal exactly where keys tie. Host and
// device code both include this file.
#ifndef LANESORT_CORE_KEY_ORDER_H
#define LANESORT_CORE_KEY_ORDER_H

#include <stdint.h>

typedef enum key_kind { KEY_INTEGER, KEY_FLOAT, KEY_BOOL } key_kind;

typedef struct key_order {
    uint32_t width;  // in bytes
    key_kind kind;
    uint64_t sign;         // the key's top bit
    uint64_t flip;         // XORed into the bits first. Floats: `sign` when descending, else 0
    uint64_t infinity;     // floats: the bits of +inf
    uint64_t ordered_nan;  // floats: the ordered bits of every NaN, beyond those of an infinity
} key_order;

static inline uint64_t ordered_bits(const key_order *order, uint64_t bits) {
    if (order->kind == KEY_INTEGER) return bits ^ order->flip;
    if (order->kind == KEY_BOOL) return (uint64_t)(bits != 0) ^ order->flip;
    const uint64_t magnitude = bits & (order->sign - 1);
    if (magnitude > order->infinity) return order->ordered_nan;
    return (bits ^ order->flip) & order->sign ? order->sign - magnitude : order->sign + magnitude;
}

#endif
