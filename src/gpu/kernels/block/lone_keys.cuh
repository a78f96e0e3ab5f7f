// Sorts 32-bit keys that carry nothing and whose ties cannot show. Such a key is its own word, which halves
// the shared memory traffic of a sort of positions.
#pragma once

#include "block/word_radix.cuh"

// Sorts words that the tile holds in any order.
DEVICE void sort_crowded(const CountingSort &counting, const Bounds<uint32_t> &bounds) {
    const uint32_t low = uniform(bounds.low), bits = uniform(bit_length(bounds.high - bounds.low));
    KEEP_ROLLED for (uint32_t shift = 0; shift < bits; shift += WordRadix::DIGIT_BITS) {
        WordRadix{counting}.pass([&](int item) { return counting.tile.striped()[item]; }, low, shift);
    }
    if (!counting.sort_windows(2)) sort_tile_by_network(counting.tile, counting.length, counting.length);
}

// Leaves the striped words sorted in the tile, after a barrier.
DEVICE void sort_words(const Words &words, const CountingSort &counting) {
    const Bounds<uint32_t> bounds = counting.begin(words);
    const BitSpread<uint32_t> bin_of(bounds.low, bounds.high, CountingSort::bin_count());
    const uint32_t fullest = counting.count(words, bin_of);
    counting.place<false>(words, bin_of);
    const bool one_key_a_bin = bounds.high - bounds.low < CountingSort::bin_count() / 16 * 15;
    if (one_key_a_bin) return;

    // A crowd of one repeated key is sorted as it stands.
    const uint32_t own = blocked_slot<ITEMS_PER_THREAD>();
    const auto differ_in_bin = [&](uint32_t first, uint32_t second) {
        return first != second && bin_of(first) == bin_of(second);
    };
    const bool hopeless =
        fullest > CROWD && __syncthreads_or(own + CROWD < counting.length &&
                                            differ_in_bin(counting.tile[own], counting.tile[own + CROWD]));
    if (hopeless || (!counting.sort_windows(rounds_for_bin(lesser(fullest, CROWD + ITEMS_PER_THREAD))) &&
                     fullest > CROWD + ITEMS_PER_THREAD))
        sort_crowded(counting, bounds);
}
