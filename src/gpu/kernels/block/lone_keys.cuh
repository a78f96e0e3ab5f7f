// Sorts 32-bit keys that carry nothing and whose ties cannot show. Such a key is its own word, which halves
// the shared memory traffic of a sort of positions.
#pragma once

#include "block/word_radix.cuh"

// Follows count(). True if some bin holds a crowd of different words, as far as one word a thread shows. A
// crowd of one repeated key is sorted as it stands.
DEVICE bool has_mixed_crowd(uint32_t word, const CountingSort &counting, const BitSpread<uint32_t> &bin_of) {
    const bool has_word = striped_slot<ITEMS_PER_THREAD>(0) < counting.length;
    const uint32_t bin = has_word ? bin_of(word) : 0;
    const uint32_t end = bin + 1 < CountingSort::bin_count() ? counting.bins[bin + 1] : counting.length;
    const bool in_crowd = has_word && end - counting.bins[bin] > CROWD;
    if (in_crowd) atomicExch(&counting.tile.items[bin], word);
    __syncthreads();
    return __syncthreads_or(in_crowd && counting.tile.items[bin] != word);
}

// Sorts words that the tile holds in any order.
DEVICE void sort_crowded(const CountingSort &counting, const Bounds<uint32_t> &bounds) {
    const uint32_t low = uniform(bounds.low), bits = uniform(bit_length(bounds.high - bounds.low));
    KEEP_ROLLED for (uint32_t shift = 0; shift < bits; shift += WordRadix::DIGIT_BITS) {
        WordRadix{counting}.pass([&](int item) { return counting.tile.striped()[item]; }, low, shift);
    }
    if (!counting.is_sorted()) sort_tile_by_network(counting.tile, counting.length, counting.length);
}

// Leaves the striped words sorted in the tile, after a barrier.
DEVICE void sort_words(const Words &words, const CountingSort &counting) {
    Bounds<uint32_t> bounds;
    for_held_slots<ITEMS_PER_THREAD>(counting.length, [&](int item) { bounds.add(words[item]); });
    counting.clear();
    bounds = over_block(bounds, counting.exchange);

    const BitSpread<uint32_t> bin_of(bounds.low, bounds.high, CountingSort::bin_count());
    const uint32_t fullest = counting.count(words, bin_of);
    const bool one_key_a_bin = bounds.high - bounds.low < CountingSort::bin_count() / 16 * 15;
    if (!one_key_a_bin && fullest > CROWD && has_mixed_crowd(words[0], counting, bin_of)) {
        const auto own = counting.tile.striped();
        for_held_slots<ITEMS_PER_THREAD>(counting.length, [&](int item) { own[item] = words[item]; });
        counting.pad();
    } else {
        counting.place<false>(words, words, bin_of);
        constexpr uint32_t MOST = CROWD + ITEMS_PER_THREAD;
        if (one_key_a_bin || counting.sort_windows(rounds_for_bin(lesser(fullest, MOST))) || fullest <= MOST)
            return;
    }
    sort_crowded(counting, bounds);
}
