// Counts cells in shared memory, since their atomics would otherwise queue in L2.
#pragma once

#include "gpu/unique/tally/cells.cuh"

// An array of counts, and one of first positions if the table has those.
struct Slots {
    const tally_params &params;
    uint32_t *counts;
    uint32_t size;
    uint64_t origin;  // of the block's positions

    DEVICE uint32_t *firsts() const { return counts + size; }
    DEVICE uint32_t *end() const { return params.inverted_firsts ? firsts() + size : firsts(); }

    DEVICE void clear(uint32_t slot) const {
        counts[slot] = 0;
        if (params.inverted_firsts) firsts()[slot] = ~0u;
    }

    DEVICE void add(uint32_t slot, uint32_t position) const {
        atomicAdd(&counts[slot], 1u);
        if (params.inverted_firsts && position < firsts()[slot]) atomicMin(&firsts()[slot], position);
    }

    DEVICE void add_to_table(uint32_t cell, uint32_t count, uint32_t first) const {
        atomicAdd(&params.counts[cell & params.mask], counter64{count});
        if (params.inverted_firsts)
            atomicMax(&params.inverted_firsts[cell & params.mask], ~counter64{origin + first});
    }

    DEVICE void flush(uint32_t slot, uint32_t cell) const {
        if (counts[slot]) add_to_table(cell, counts[slot], params.inverted_firsts ? firsts()[slot] : 0);
    }
};

// A hash table of slots. A cell may take either slot of the pair that it hashes to, and that slot's tag then
// names it.
struct CountCache {
    static constexpr uint32_t NO_SLOT = ~0u;

    Slots slots;  // a power of two

    DEVICE uint32_t *tags() const { return slots.end(); }
    DEVICE uint32_t *end() const { return tags() + slots.size; }

    // The block's threads take the same slots in both, so no barrier is needed between them.
    DEVICE void clear() const {
        for (uint32_t slot = threadIdx.x; slot < slots.size; slot += blockDim.x) {
            tags()[slot] = NO_CELL;
            slots.clear(slot);
        }
    }
    DEVICE void flush() const {
        for (uint32_t slot = threadIdx.x; slot < slots.size; slot += blockDim.x)
            slots.flush(slot, tags()[slot]);
    }

    // Returns the slot's owner. A tag changes only once, so a stale reading costs just this atomic.
    DEVICE uint32_t claim(uint32_t slot, uint32_t cell) const {
        const uint32_t owner = atomicCAS(&tags()[slot], NO_CELL, cell);
        return owner == NO_CELL ? cell : owner;
    }

    // The golden ratio spreads neighbouring cells evenly, so a dense range of half the slots fits whole.
    template <bool Claims>
    DEVICE uint32_t slot_of(uint32_t cell) const {
        const uint32_t pair = __umulhi(cell * 0x9e3779b1u, slots.size) & ~1u;
        uint2 owners = *reinterpret_cast<const uint2 *>(tags() + pair);
        if (owners.x != cell && owners.y != cell) {
            if (Claims && owners.x == NO_CELL) owners.x = claim(pair, cell);
            if (Claims && owners.x != cell && owners.y == NO_CELL) owners.y = claim(pair + 1, cell);
            if (owners.x != cell && owners.y != cell) return NO_SLOT;
        }
        return pair + (owners.x != cell);
    }

    // False if the cell has no slot, and was not counted.
    template <bool Claims>
    DEVICE bool add(uint32_t cell, uint32_t position) const {
        const uint32_t slot = slot_of<Claims>(cell);
        if (slot != NO_SLOT) slots.add(slot, position);
        return slot != NO_SLOT;
    }
};
