// Sorts the words by a counting step, or by two where keys repeat.
#pragma once

#include "block/positions/tile.cuh"

// From this many words in a bin, a repeated key is worth a second counting step.
constexpr uint32_t MANY_TIES = 8 * HALF_WINDOW;

// Between two counting steps, a bin's entry holds the low bits of one of its levels above its start.
template <class Word, class Shape>
DEVICE int beyond_pivot(const PositionSort<Word, Shape> &sort, uint32_t word, uint32_t entry) {
    return static_cast<int16_t>((word >> sort.shape.position_bits) - (entry >> 16));
}

// Draws the bins' pivots from one word a thread. True if, in bins above `size`, nearly all of those words
// are on their pivot's level; else the entries are left as they were.
template <class Word, class Shape>
DEVICE bool crowds_are_ties(const PositionSort<Word, Shape> &sort, uint32_t word,
                            const BitSpread<uint32_t> &bin_of, uint32_t size) {
    const bool has_word = sort.shape.holds(sampled_slot());
    uint32_t *const entry = sort.tile.items + (has_word ? bin_of(word) : 0);
    const uint32_t start = entry[0];
    const bool in_crowd = has_word && entry[1] - start > size;
    __syncthreads();
    if (has_word) atomicExch(entry, word >> sort.shape.position_bits << 16 | start);
    __syncthreads();
    if (__syncthreads_count(in_crowd && beyond_pivot(sort, word, *entry)) <= STRAYS) return true;
    if (has_word) atomicExch(entry, start);
    __syncthreads();
    return false;
}

// The words of one repeated key differ only in position. So a second counting step spreads them over
// their bin's slots by position, and sends others to its ends. False if that leaves the tile unsorted.
template <class Word, class Shape>
DEVICE bool sort_crowds_as_ties(const PositionSort<Word, Shape> &sort, const Words &words,
                                const BitSpread<uint32_t> &first_bin_of) {
    const uint32_t last_bin = CountingSort::bin_count() - 2, per_position = ~0u / sort.shape.length;
    const auto bin_of = [&](uint32_t word) {
        const uint32_t *const entry = sort.tile.items + lesser(first_bin_of(word), last_bin);
        const int side = beyond_pivot(sort, word, entry[0]);
        const uint32_t fraction = side < 0   ? 0
                                  : side > 0 ? ~0u
                                             : (word & sort.position_mask()) * per_position;
        return ((entry[0] & 0xffff) + __umulhi(fraction, (entry[1] - entry[0]) & 0xffff)) /
               (FINISH_ITEMS / BINS_PER_THREAD);
    };
    const CountingSort counting{sort.tile, sort.tile.items + CountingSort::bin_count(), sort.exchange,
                                sort.shape.length};
    counting.clear();
    __syncthreads();
    // A key that comes in a single run stays in one bin, but it is placed there nearly in order.
    constexpr uint32_t MOST = 2 * CROWD;
    if (counting.count(words, bin_of) > MOST) return false;
    counting.place<true>(words, words, bin_of);
    return counting.sort_windows(rounds_for_bin(MOST));
}

// False if it gives up on a crowd.
template <class Word, class Shape>
DEVICE bool sort_by_counting(const PositionSort<Word, Shape> &sort, const Words &words, uint32_t top_level) {
    const CountingSort counting{sort.tile, sort.tile.items, sort.exchange, sort.shape.length};
    const uint32_t top_word = top_level << sort.shape.position_bits | (sort.shape.length - 1);
    // The last bin stays empty, so that every other has an end.
    const BitSpread<uint32_t> bin_of(0, top_word, CountingSort::bin_count() - 1);
    counting.clear();
    __syncthreads();
    const uint32_t fullest = counting.count(words, bin_of);
    // Where a level spans several bins, they divide its words by position already.
    if (fullest > MANY_TIES && top_level >= CountingSort::bin_count() / 2 &&
        crowds_are_ties(sort, sampled_word(words), bin_of, fullest > CROWD ? CROWD : MANY_TIES))
        return sort_crowds_as_ties(sort, words, bin_of);
    if (fullest > CROWD) return false;
    counting.place<true>(words, words, bin_of);
    counting.sort_windows(rounds_for_bin(fullest));
    return true;
}
