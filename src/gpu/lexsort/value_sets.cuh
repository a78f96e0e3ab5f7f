// Hash sets of a column's ordered bits, in shared or in global memory.
#pragma once

#include "gpu/device/thread.cuh"
#include "gpu/lexsort/params.h"

DEVICE uint32_t first_slot_of(uint64_t ordered) {
    const uint32_t folded =
        static_cast<uint32_t>(ordered >> 32) * 0x85ebca6bu + static_cast<uint32_t>(ordered);
    return __umulhi((folded ^ folded >> 15) * 0x9e3779b1u, SET_SLOTS);
}

// A set that has overflowed lacks values, and must not be used.
DEVICE bool has_overflowed(const value_set &set) {
    return *static_cast<const volatile uint32_t *>(&set.count) > SET_VALUES;
}

DEVICE void add_value(value_set &set, uint64_t ordered) {
    uint32_t slot = first_slot_of(ordered);
    KEEP_ROLLED for (uint32_t probe = 0; ordered && probe < SET_SLOTS;
                     probe++, slot = (slot + 1) % SET_SLOTS) {
        counter64 held = *static_cast<const volatile counter64 *>(&set.values[slot]);
        if (held == ordered || has_overflowed(set)) return;
        if (!held) held = atomicCAS(&set.values[slot], counter64{0}, counter64{ordered});
        if (!held) atomicAdd(&set.count, 1u);
        if (!held || held == ordered) return;
    }
}

// The value must be in the set. The search for 0 ends at an empty slot, whose rank is 0.
DEVICE uint32_t slot_of(const value_set &set, uint64_t ordered) {
    uint32_t slot = first_slot_of(ordered);
    KEEP_ROLLED for (uint32_t probe = 0; probe < SET_SLOTS && set.values[slot] != ordered; probe++) {
        slot = (slot + 1) % SET_SLOTS;
    }
    return slot;
}

DEVICE uint32_t rank_in(const value_set &set, uint64_t ordered) { return set.ranks[slot_of(set, ordered)]; }
