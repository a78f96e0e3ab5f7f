#include "core/element.h"
#include "trial.h"

// SplitMix64.
uint64_t random_bits(uint64_t *state) {
    uint64_t word = *state += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

static uint64_t special_key(const key_order *order, uint64_t *state) {
    const uint64_t magnitudes[] = {
        0, 0, 1, order->infinity, order->infinity + 1, order->sign - 1, random_bits(state)};
    return magnitudes[random_below(state, 7)] ^ (random_bits(state) & order->sign);
}

// Bits that step evenly, up or down and perhaps with ties, within keys of one sign.
static void generate_run(char *keys, size_t count, const key_order *order, uint64_t *state) {
    const size_t repeats = random_below(state, 2) ? 1
                                                  : 1 + random_below(state, 1 + count / 2) %
                                                            (random_below(state, 2) ? 3 : count);
    const uint64_t widest_step = order->sign / 2 / (count / repeats + 1);
    // A power of two leaves the bits that a word drops at zero.
    const uint64_t steps[] = {1, max_of(widest_step, 1), (uint64_t)1 << bit_length(widest_step / 2)};
    const uint64_t step = steps[random_below(state, 3)];
    const uint64_t first = (random_bits(state) & order->sign) + random_below(state, 2);
    const bool falls = random_below(state, 2);
    for (size_t i = 0; i < count; i++) {
        element_store(keys, falls ? count - 1 - i : i, order->width, first + i / repeats * step);
    }
}

static void generate_scattered(char *keys, size_t count, const key_order *order, key_shape shape,
                               uint64_t *state) {
    const uint64_t centres[] = {random_bits(state), special_key(order, state), special_key(order, state)};
    const uint64_t radius = (uint64_t)1 << random_below(state, (size_t)6 * order->width);
    const size_t values = 1 + random_below(state, 1 + count / 40);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = random_bits(state);
        if (shape == KEYS_HUNDREDS) bits = centres[1] + random_below(state, 1 + bits % values) * centres[0];
        if (shape == KEYS_DENSE) bits = centres[1] + bits % (4 * values);
        if (shape == KEYS_SPECIAL) bits = special_key(order, state);
        if (shape == KEYS_FEW) bits = centres[bits % 3];
        if (shape == KEYS_SKEWED) bits >>= 63 - random_below(state, 8 * order->width - 1);
        if (shape == KEYS_SKEWED && random_below(state, count) == 0) bits = ~bits;
        if (shape == KEYS_CLUSTERED && random_below(state, 50)) {
            bits = centres[random_below(state, 8) == 0] + bits % radius;
        }
        if (shape == KEYS_HEAVY && random_below(state, 8)) {
            const uint64_t which = random_below(state, 1 + bits % (1 + values % 16));
            bits = which == 1 ? special_key(order, state) : centres[1] + which * centres[0];
            if (random_below(state, 16) == 0) bits += random_below(state, 3) - 1;
        }
        element_store(keys, i, order->width, bits);
    }
}

void generate_keys(void *keys, size_t count, const key_order *order, key_shape shape, uint64_t *state) {
    if (shape == KEYS_MONOTONIC) {
        generate_run(keys, count, order, state);
    } else if (shape == KEYS_RUNS) {
        const size_t longest = 1 + count / (1 + random_below(state, 12));
        for (size_t start = 0, length = 0; start < count; start += length) {
            const bool ordered = random_below(state, 4);
            length = min_of(1 + random_below(state, ordered ? longest : 1 + longest / 8), count - start);
            char *stretch = (char *)keys + start * order->width;
            if (ordered) generate_run(stretch, length, order, state);
            if (!ordered) generate_scattered(stretch, length, order, KEYS_SPECIAL, state);
        }
    } else {
        generate_scattered(keys, count, order, shape, state);
    }
}
