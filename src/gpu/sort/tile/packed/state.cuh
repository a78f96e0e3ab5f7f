// What the steps of a sort of positions share.
//
// A word is a key's level above its position in the segment. Packed differ, so any sort of them is stable,
// and a comparator is two instructions. Where the bits that vary do not fit, the level is an approximation
// that never decreases.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/tile/counting_sort.cuh"
#include "gpu/sort/tile/key_range.cuh"

// Kept in shared memory, to spare registers.
template <class Bits>
struct SortNotes {
    KeyRange<Bits> range;
    bool exact;  // the words' order is the keys' order
};
static_assert(sizeof(SortNotes<uint64_t>) <= SORT_NOTES_SIZE, "the host sizes this");

// Shape tells which slots hold items: `length` slots, in segments of 2^position_bits, each filled from its
// start. Shape::single says that there is only one segment.
template <class Bits, class Shape>
struct PackedSort {
    const key_order &order;
    const Shape &shape;
    const Bits *keys;  // by slot, with room for all of the block's
    PackedTile tile;
    uint32_t *scan_storage;
    SortNotes<Bits> &notes;

    DEVICE uint32_t position_mask() const { return (1u << shape.position_bits) - 1; }
    DEVICE uint32_t coarse_bits() const { return 32 - greater(shape.position_bits, 1u); }
    DEVICE bool warp_has_items() const { return warp_has_slots<ITEMS_PER_THREAD>(shape.length); }

    // The slot that the item of `word` came from, given any slot of its segment.
    DEVICE uint32_t origin(uint32_t own_packed, uint32_t slot) const {
        return (own_packed & position_mask()) | (Shape::single ? 0 : slot & ~position_mask());
    }

    DEVICE void keep_order() const {
        const auto packed = tile.striped();
        const uint32_t first_slot = striped_slot<ITEMS_PER_THREAD>(0);
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) packed[i] = first_slot + i * WARP_THREADS;
    }
};
