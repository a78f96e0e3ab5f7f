// What the steps of a sort of positions share.
//
// A key is packed into 32 bits as a coarse key above its position in the segment. No two packed keys are
// equal, so any sort of them is stable, and a comparator is two instructions. The coarse key is the key's
// varying bits where those fit. Otherwise it is an approximation that never decreases, and keys that share it
// are put right afterwards.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/tile/counting_sort.cuh"
#include "gpu/sort/tile/key_range.cuh"

// Kept in shared memory, to spare registers.
template <class Bits>
struct SortNotes {
    KeyRange<Bits> range;
    bool exact;  // different keys have different coarse keys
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

    // The slot that a packed key came from, given any slot of its segment.
    DEVICE uint32_t origin(uint32_t own_packed, uint32_t slot) const {
        return (own_packed & position_mask()) | (Shape::single ? 0 : slot & ~position_mask());
    }

    DEVICE void keep_order() const {
        const auto packed = tile.striped();
        const uint32_t first_slot = striped_slot<ITEMS_PER_THREAD>(0);
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) packed[i] = first_slot + i * WARP_THREADS;
    }
};
