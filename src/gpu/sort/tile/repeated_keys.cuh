// Overfull bins that hold one repeated key, in a counting step whose words are whole keys. Equal words need
// no order, so such a bin is sorted as it stands. But its atomics take turns, and a few other words in it
// could lie too far from their places for the windows.
#pragma once

#include "gpu/sort/tile/counting_sort.cuh"

struct OverfullBins {
    bool are_mixed = false;        // they hold more than a few words besides their repeated ones
    Bounds<uint32_t> own_repeats;  // the pivot of the overfull bin that this thread sampled, if any
};

// Follows count(), and samples the bins of more than `size` words. Each thread brings one `word` and its
// `bin`. One of a bin's samples becomes its pivot, and the others are compared with that. `size` is at least
// SLOTS_PER_PIVOT, and `room` has an entry for every SLOTS_PER_PIVOT slots. Passes barriers.
DEVICE OverfullBins judge_overfull(const CountingSort &counting, uint32_t word, uint32_t bin, uint32_t size,
                                   uint32_t *room) {
    const bool has_word = sampled_slot() < counting.length;
    if (!has_word) bin = 0;
    const uint32_t end = bin + 1 < CountingSort::bin_count() ? counting.bins[bin + 1] : counting.length;
    const bool in_overfull = has_word && end - counting.bins[bin] > size;
    uint32_t &pivot = room[in_overfull ? counting.bins[bin] / SLOTS_PER_PIVOT : 0];
    if (in_overfull) atomicExch(&pivot, word);
    __syncthreads();
    OverfullBins overfull;
    if (in_overfull) overfull.own_repeats.add(pivot);
    overfull.are_mixed = __syncthreads_count(in_overfull && pivot != word) > STRAYS;
    return overfull;
}

// Squeezes the bins into three quarters of their number, and gives each of two repeated words EACH bins of
// its own, which the lanes share out.
struct RepeatBins {
    static constexpr uint32_t EACH = 16;
    static_assert(2 * (EACH + 1) <= int{BINS_PER_THREAD} * WARP_THREADS / 4,
                  "they fit the quarter that is freed");

    Bounds<uint32_t> repeats;

    DEVICE uint32_t operator()(uint32_t word, uint32_t bin) const {
        const auto shift = [&](uint32_t repeat) {
            return word < repeat ? 0 : word == repeat ? 1 + threadIdx.x % EACH : EACH + 1;
        };
        return bin - bin / 4 + shift(repeats.low) + shift(repeats.high);
    }
};
