// What the steps of a sort of positions share.
//
// A word is a key's level above its position in the segment. Words differ, so any sort of them is stable, and
// a comparator is two instructions. Where the bits that vary do not fit, the level is an approximation that
// never decreases.
#pragma once

#include "block/key_range.cuh"
#include "block/word_sort.cuh"
#include "thread/key.cuh"

constexpr int FINISH_ITEMS = ITEMS_PER_THREAD;

// Kept in shared memory, to spare registers.
template <class Word>
struct SortNotes {
    KeyRange<Word> range;
    bool exact;  // the words' order is the keys' order
};
static_assert(sizeof(SortNotes<uint64_t>) <= SORT_NOTES_SIZE, "the host sizes this");

// Shape tells which slots hold items: `length` slots, in segments of 2^position_bits, each filled from its
// start. Shape::single says that there is only one segment.
template <class Word, class Shape>
struct PositionSort {
    const key_order &order;
    const Shape &shape;
    const Word *keys;  // by slot, with room for all of the block's
    WordTile tile;
    uint32_t *exchange;
    SortNotes<Word> &notes;

    DEVICE uint32_t position_mask() const { return (1u << shape.position_bits) - 1; }
    DEVICE uint32_t level_bits() const { return 32 - greater(shape.position_bits, 1u); }
    DEVICE bool warp_has_items() const { return warp_has_slots<FINISH_ITEMS>(shape.length); }

    // The slot that the item of `word` came from, given any slot of its segment.
    DEVICE uint32_t origin(uint32_t word, uint32_t slot) const {
        return (word & position_mask()) | (Shape::single ? 0 : slot & ~position_mask());
    }

    DEVICE void keep_order() const {
        const auto words = tile.striped();
        const uint32_t first_slot = striped_slot<FINISH_ITEMS>(0);
        UNROLL for (int i = 0; i < FINISH_ITEMS; i++) words[i] = first_slot + i * WARP_THREADS;
    }
};
