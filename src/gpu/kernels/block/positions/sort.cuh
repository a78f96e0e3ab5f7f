// The stable order of a tile's keys, whatever their width, by sorting 32-bit words.
#pragma once

#include "block/positions/counting.cuh"
#include "block/positions/crowded.cuh"
#include "block/positions/levels.cuh"

// Leaves the words in the tile as they come.
template <class Word, class Shape>
DEVICE void stage_words(const PositionSort<Word, Shape> &sort, const Words &words) {
    if (sort.warp_has_items()) {
        const auto holds = sort.shape.striped_items();
        const auto own = sort.tile.striped();
        UNROLL for (int i = 0; i < FINISH_ITEMS; i++) own[i] = holds(i) ? words[i] : PADDING_WORD;
    }
    __syncwarp();
}

// False if it gives up.
template <class Word, class Shape>
DEVICE bool sort_mapped_words(const PositionSort<Word, Shape> &sort, LevelMap map, bool counts) {
    KEEP_ROLLED for (;; map = LevelMap::BITS) {
        Words words;
        const uint32_t top_level = begin_with_map(sort, map, words);
        if (!counts) {
            stage_words(sort, words);
            sort_tile_by_network(sort.tile, sort.shape.length, 1u << sort.shape.position_bits);
            return true;
        }
        if (sort_by_counting(sort, words, top_level)) return true;
        // What crowds by the core's bits would crowd more by those of the whole range.
        if (map == LevelMap::BITS || map == LevelMap::CORE_BITS) return false;
    }
}

// Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
template <class Word, class Shape>
DEVICE void sort_positions(const PositionSort<Word, Shape> &sort, const KeyRange<Word> &range,
                           bool networks_only) {
    if (threadIdx.x == 0) sort.notes.range = range;
    const bool counts = Shape::single && !networks_only;
    const LevelMap first = !counts                             ? LevelMap::BITS
                           : has_heavy_ends(sort.order, range) ? LevelMap::ENDS_APART
                                                               : first_map(sort.order, range);
    __syncthreads();
    if (sort_mapped_words(sort, first, counts) && (sort.notes.exact || repair_levels(sort, find_pairs(sort))))
        return;
    if (!counts || !sort_crowded_keys(sort)) sort_by_networks(sort);
}
