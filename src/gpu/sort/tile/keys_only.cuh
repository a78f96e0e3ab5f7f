// Sorts 32-bit keys that carry nothing and whose ties have equal bits. The keys themselves are sorted, which
// halves the shared memory traffic of sorting their positions.
#pragma once

#include "gpu/sort/tile/repeated_keys.cuh"
#include "gpu/sort/tile/shared_radix.cuh"

// The fallback, for words that the tile holds in any order: radix passes, and a network if those were not
// stable.
DEVICE void sort_clustered(const CountingSort &counting) {
    const auto bounds = recall_over_block<Bounds<uint32_t>>(counting.scratch().kept_bounds);
    const uint32_t low = uniform(bounds.low), bits = uniform(bit_length(bounds.high - bounds.low));
    KEEP_ROLLED for (uint32_t shift = 0; shift < bits; shift += SharedRadix::DIGIT_BITS) {
        SharedRadix{counting}.pass([&](int item) { return counting.tile.striped()[item]; }, low, shift);
    }
    if (!counting.is_sorted()) sort_tile_by_network(counting.tile, counting.length, counting.length);
}

// Leaves the striped words in the tile as they come, after a barrier.
DEVICE void stage_unsorted(const Packed &words, const CountingSort &counting) {
    const auto own = counting.tile.striped();
    for_held_slots<ITEMS_PER_THREAD>(counting.length, [&](int item) { own[item] = words[item]; });
    counting.pad();
}

// Counts again with several bins for each repeated key, so that its atomics seldom meet, and places the
// words. Returns the fullest bin's count.
template <class Spread>
DEVICE uint32_t place_around_repeats(const Packed &words, const CountingSort &counting, const Spread &bin_of,
                                     const OverfullBins &overfull) {
    const RepeatBins with_repeats{over_block(overfull.own_repeats, counting.scan_storage)};
    const auto own_bin = [&](uint32_t word) { return with_repeats(word, bin_of(word)); };
    counting.clear();
    __syncthreads();
    const uint32_t fullest = counting.count(words, own_bin);
    counting.place<false>(words, words, own_bin);
    return fullest;
}

// Leaves the striped words sorted in the tile, after a barrier. HeavyKey adds shortcuts for a key that fills
// much of the tile. A partition gives such a key a bucket of its own, so its finish does without them.
template <bool HeavyKey, class Spread = BitSpread<uint32_t>>
DEVICE void sort_words(const Packed &words, const CountingSort &counting) {
    // Find the range.
    Bounds<uint32_t> bounds;
    for_held_slots<ITEMS_PER_THREAD>(counting.length, [&](int item) { bounds.add(words[item]); });
    counting.clear();
    bounds = over_block(bounds, counting.scratch().kept_bounds);
    if (HeavyKey && bounds.low == bounds.high) return stage_unsorted(words, counting);

    // Count the words into bins, and see what any overfull bins hold.
    const Spread bin_of(bounds.low, bounds.high, CountingSort::bin_count());
    uint32_t fullest = counting.count(words, bin_of);
    const bool one_key_a_bin = std::is_same_v<Spread, BitSpread<uint32_t>> &&
                               bounds.high - bounds.low < CountingSort::bin_count() / 16 * 15;
    OverfullBins overfull;
    if (!one_key_a_bin && fullest > OVERFULL) {
        const uint32_t word = sampled_item(words);
        overfull = judge_overfull(counting, word, bin_of(word), OVERFULL, counting.tile.items);
    }

    // Place the words and sort within the bins, unless that is hopeless.
    if (overfull.are_mixed) {
        stage_unsorted(words, counting);
    } else {
        if (HeavyKey && !one_key_a_bin && fullest > greater(OVERFULL, counting.length / 8)) {
            fullest = place_around_repeats(words, counting, bin_of, overfull);
        } else {
            counting.place<false>(words, words, bin_of);
        }
        constexpr uint32_t MOST = OVERFULL + ITEMS_PER_THREAD;  // the windows get the rounds for such a bin
        const bool is_sorted =
            one_key_a_bin || counting.sort_windows(rounds_for_bin(lesser(fullest, MOST))) || fullest <= MOST;
        if (is_sorted) return;
    }

    sort_clustered(counting);
}
